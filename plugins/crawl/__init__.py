"""Collecting pages to train on. Nothing else in Rubricator makes a request of its own."""

"""Fitting on matrices. Nothing here knows of documents, and serving imports none of it."""

"""Measuring and comparing methods and representations."""

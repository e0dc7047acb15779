"""MIME messages to documents."""

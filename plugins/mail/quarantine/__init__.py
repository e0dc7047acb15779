"""Holding a message, previewing it and releasing it."""

"""The decision log, the quarantine, corrections and review requests, in SQLite or PostgreSQL."""

from rubricator.plugins.store.store import Store

__all__ = ["Store"]

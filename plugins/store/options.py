"""The old place, until its last user has moved."""

from rubricator.plugins.state import DATABASE_FILE as FILE_NAME

__all__ = ["FILE_NAME"]

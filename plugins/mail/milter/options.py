"""The old place, until its last user has moved."""

from rubricator.plugins.settings.mail import MilterOptions

__all__ = ["MilterOptions"]

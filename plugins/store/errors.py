from rubricator.classifier.errors import RubricatorError


class StoreError(RubricatorError):
    """The store could not do what was asked, and changed nothing."""


class UnavailableError(StoreError):
    """The database is down, silent, locked or full. The same call may succeed later."""


class NotFoundError(StoreError):
    """Nothing has the reference or number that was given."""


class ConflictError(StoreError):
    """What was asked for has been done already, or is being done."""

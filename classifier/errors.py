"""Errors whose message is meant for the user: one line, with the cause and the cure."""


class RubricatorError(Exception):
    """The command line prints these without a traceback."""


class ModelError(RubricatorError):
    """A model folder is missing, damaged or of an unknown format."""


class InputError(RubricatorError):
    """A document or a data set cannot be read or used."""

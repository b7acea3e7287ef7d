"""Errors that a user can act on. The command line prints their message without a traceback."""


class AffectdynError(ValueError):
    """Base of every error whose message names a cause and its remedy."""


class DataError(AffectdynError):
    """The data cannot be read or analysed as given."""


class ModelError(AffectdynError):
    """The model or a setting of its fit makes no sense."""


class StorageError(AffectdynError):
    """A fit cannot be saved or loaded."""

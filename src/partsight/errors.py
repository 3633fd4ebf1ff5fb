"""The errors that partsight raises on purpose. Their text is written for the user."""


class PartsightError(Exception):
    """Something that the user can put right. The message gives the cause."""


class InputError(PartsightError):
    """A file or an array that cannot be used."""


class NoPartError(InputError):
    """A photo in which no part was found."""


class OutputError(PartsightError):
    """A place that partsight cannot, or will not, write to."""

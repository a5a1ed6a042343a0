"""The errors that are the user's to fix. Each message names the cause and the remedy."""


class LowtoneError(Exception):
    """Shown as one message, without a traceback."""

    exit_status = 1


class InputError(LowtoneError):
    """A file or an interview was refused."""


class UsageError(LowtoneError):
    """An option or argument is wrong."""

    exit_status = 2

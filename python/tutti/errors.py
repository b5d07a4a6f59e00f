class Error(RuntimeError):
    """Base of every error that tutti raises."""


class InputError(Error, ValueError):
    """A bad argument or file. Nothing was sent or written."""


class CommunicationError(Error):
    """A job cannot go on: a rank or link was lost, ranks disagree, or they wait for each other."""

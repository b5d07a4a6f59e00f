from typing import Iterable


class Error(RuntimeError):
    """Base of every error that tutti raises."""


class InputError(Error, ValueError):
    """A bad argument or file. Nothing was sent or written."""


class CommunicationError(Error):
    """The job has failed: a rank or link was lost, ranks disagree, or they wait for each other.

    `lost_ranks` lists the ranks that were known to be gone, numbered as in the communicator that
    connect() or the last shrink() returned. It is empty if the failure has another cause.
    """

    def __init__(self, message: str = "", lost_ranks: Iterable[int] = ()) -> None:
        super().__init__(message)
        self.lost_ranks = list(lost_ranks)

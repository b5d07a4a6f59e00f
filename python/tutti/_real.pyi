from __future__ import annotations

from typing import Any, NoReturn, Sequence

# A NumPy array, a CPU tensor or anything else with contiguous memory. No type says that.
Buffer = Any

version: str


class Pending:
    """A call under way. Its buffers belong to it until it is done. Dropping it waits."""

    def test(self) -> bool: ...

    def wait(self, timeout: float | None = ...) -> None:
        """After a TimeoutError or Ctrl-C, the call is still under way."""

    def cancel(self) -> None:
        """Gives up a call that is not done. The job fails."""


class Communicator:
    def __init__(self, other: Communicator) -> None: ...

    @property
    def rank(self) -> int: ...

    @property
    def size(self) -> int: ...

    def allreduce(self, data: Buffer, op: str = ..., out: Buffer | None = ..., *,
                  algorithm: str = ..., reproducible: bool = ...) -> None:
        """Every rank gets the combination, in `data` unless there is an `out`."""

    def iallreduce(self, data: Buffer, op: str = ..., out: Buffer | None = ..., *,
                   algorithm: str = ..., reproducible: bool = ...) -> Pending: ...

    def reduce(self, data: Buffer, op: str = ..., root: int = ..., out: Buffer | None = ..., *,
               algorithm: str = ..., reproducible: bool = ...) -> None:
        """The root gets the combination."""

    def ireduce(self, data: Buffer, op: str = ..., root: int = ..., out: Buffer | None = ..., *,
                algorithm: str = ..., reproducible: bool = ...) -> Pending: ...

    def scan(self, data: Buffer, op: str = ..., out: Buffer | None = ..., *, algorithm: str = ...,
             reproducible: bool = ...) -> None:
        """Rank r gets the combination of ranks 0 to r."""

    def iscan(self, data: Buffer, op: str = ..., out: Buffer | None = ..., *, algorithm: str = ...,
              reproducible: bool = ...) -> Pending: ...

    def exscan(self, data: Buffer, op: str = ..., out: Buffer | None = ..., *, algorithm: str = ...,
               reproducible: bool = ...) -> None:
        """Rank r gets the combination of ranks 0 to r - 1, and rank 0 the operator's identity."""

    def iexscan(self, data: Buffer, op: str = ..., out: Buffer | None = ..., *,
                algorithm: str = ..., reproducible: bool = ...) -> Pending: ...

    def reduce_scatter(self, data: Buffer, out: Buffer, op: str = ...,
                       counts: Sequence[int] | None = ..., *, algorithm: str = ...,
                       reproducible: bool = ...) -> None:
        """Rank r gets block r of the combination."""

    def ireduce_scatter(self, data: Buffer, out: Buffer, op: str = ...,
                        counts: Sequence[int] | None = ..., *, algorithm: str = ...,
                        reproducible: bool = ...) -> Pending: ...

    def broadcast(self, data: Buffer, root: int = ..., *, algorithm: str = ...,
                  reproducible: bool = ...) -> None:
        """Every rank gets the root's data."""

    def ibroadcast(self, data: Buffer, root: int = ..., *, algorithm: str = ...,
                   reproducible: bool = ...) -> Pending: ...

    def allgather(self, data: Buffer | None, out: Buffer, counts: Sequence[int] | None = ..., *,
                  algorithm: str = ..., reproducible: bool = ...) -> None:
        """Block r of `out` is rank r's data. With None, this rank's is there already."""

    def iallgather(self, data: Buffer | None, out: Buffer, counts: Sequence[int] | None = ..., *,
                   algorithm: str = ..., reproducible: bool = ...) -> Pending: ...

    def gather(self, data: Buffer, out: Buffer | None, root: int = ...,
               counts: Sequence[int] | None = ..., *, algorithm: str = ...,
               reproducible: bool = ...) -> None:
        """As allgather, but only the root receives."""

    def igather(self, data: Buffer, out: Buffer | None, root: int = ...,
                counts: Sequence[int] | None = ..., *, algorithm: str = ...,
                reproducible: bool = ...) -> Pending: ...

    def scatter(self, data: Buffer | None, out: Buffer, root: int = ...,
                counts: Sequence[int] | None = ..., *, algorithm: str = ...,
                reproducible: bool = ...) -> None:
        """Rank r gets block r of the root's data."""

    def iscatter(self, data: Buffer | None, out: Buffer, root: int = ...,
                 counts: Sequence[int] | None = ..., *, algorithm: str = ...,
                 reproducible: bool = ...) -> Pending: ...

    def alltoall(self, data: Buffer, out: Buffer | None = ..., counts: Sequence[int] | None = ...,
                 out_counts: Sequence[int] | None = ..., *, algorithm: str = ...,
                 reproducible: bool = ...) -> None:
        """Block r goes to rank r, and comes from it."""

    def ialltoall(self, data: Buffer, out: Buffer | None = ..., counts: Sequence[int] | None = ...,
                  out_counts: Sequence[int] | None = ..., *, algorithm: str = ...,
                  reproducible: bool = ...) -> Pending: ...

    def barrier(self, *, algorithm: str = ..., reproducible: bool = ...) -> None:
        """Returns once every rank has called it."""

    def ibarrier(self, *, algorithm: str = ..., reproducible: bool = ...) -> Pending: ...

    def send(self, data: Buffer, to: int, tag: int = ...) -> None:
        """A send may wait until its receive has begun."""

    def isend(self, data: Buffer, to: int, tag: int = ...) -> Pending: ...

    def recv(self, data: Buffer, source: int, tag: int = ...) -> None:
        """`data` has the type and the size of what is sent."""

    def irecv(self, data: Buffer, source: int, tag: int = ...) -> Pending: ...

    def sendrecv(self, data: Buffer, to: int, out: Buffer, source: int, tag: int = ...) -> None:
        """Both at once. `data` and `out` may be one buffer."""

    def log(self, line: str) -> None: ...
    def abort(self, status: int, reason: str = ...) -> NoReturn: ...

    def close(self) -> None:
        """The rank leaves the job with its last communicator."""

    def _split(self, colour: int, key: int) -> Communicator: ...
    def _shrink(self) -> Communicator: ...
    def _split_by_host(self) -> Communicator: ...
    def _split_across_hosts(self) -> Communicator: ...
    def _irecv_at_most(self, data: Buffer, source: int, tag: int) -> Pending: ...
    def _fail(self, reason: str) -> None: ...
    def _leave(self) -> None: ...
    def _find_sender(self, tag: int) -> int | None: ...


def connect(options: dict[str, Any]) -> Communicator: ...

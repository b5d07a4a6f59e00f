"""Real jobs. The calls on buffers are in _real.pyi; those on objects are built on them here."""
from __future__ import annotations

import itertools
import pickle
from array import array
from typing import Any, Sequence, TypeVar

from . import _real
from ._merging import Operator, combine, function_of, partitions_of
from .errors import InputError

T = TypeVar("T")


class Communicator(_real.Communicator):
    """Ranks that make the same collective calls in the same order.

    Calls on arrays work in place, or into `out`. Calls that end in _object take any value and
    return the result. They use pickle, so the ranks must trust each other.
    """

    def split(self, colour: int, key: int = 0) -> Communicator:
        """The ranks that pass the same colour, ordered by key and then by rank."""
        return Communicator(self._split(colour, key))

    def split_by_host(self) -> Communicator:
        return Communicator(self._split_by_host())

    def split_across_hosts(self) -> Communicator:
        """The ranks that have the same local rank as this one."""
        return Communicator(self._split_across_hosts())

    def shrink(self) -> Communicator:
        """The ranks that are still in the job, in their present order. All of them call it.

        Call it on what connect() or the last shrink() returned, usually after a
        CommunicationError. The job's older communicators are unusable afterwards.
        """
        return Communicator(self._shrink())

    def allreduce_object(self, value: T, op: Operator = "sum") -> T:
        """The combination in rank order. Dicts are merged by key, each rank taking a share."""
        function = function_of(op)
        if isinstance(value, dict):
            share = combine(self.alltoall_object(partitions_of(value, self.size)), function)
            merged = value.copy()
            merged.clear()
            for part in self.allgather_object(share):
                dict.update(merged, part)
            return merged  # type: ignore[return-value]
        result: T = combine(self.allgather_object(value), function)
        return result

    def reduce_object(self, value: T, op: Operator = "sum", root: int = 0) -> T | None:
        function = function_of(op)
        values = self.gather_object(value, root)
        return None if values is None else combine(values, function)

    def broadcast_object(self, value: Any = None, root: int = 0) -> Any:
        data = _pickled(value) if self.rank == root else b""
        size = array("Q", [len(data)])
        self.broadcast(size, root)
        if self.rank == root:
            self.broadcast(data, root)
            return value
        received = bytearray(size[0])
        self.broadcast(received, root)
        return pickle.loads(received)

    def allgather_object(self, value: T) -> list[T]:
        data = _pickled(value)
        sizes = self._sizes_of_all(data)
        received = bytearray(sum(sizes))
        self.allgather(data, received, sizes)
        return _unpickled(received, sizes)

    def gather_object(self, value: T, root: int = 0) -> list[T] | None:
        data = _pickled(value)
        sizes = self._sizes_of_all(data)
        received = bytearray(sum(sizes)) if self.rank == root else None
        self.gather(data, received, root, sizes)
        return None if received is None else _unpickled(received, sizes)

    def scatter_object(self, values: Sequence[Any] | None = None, root: int = 0) -> Any:
        parts = self._one_each(values) if self.rank == root else [b""] * self.size
        sizes = array("Q", map(len, parts))
        self.broadcast(sizes, root)
        received = bytearray(sizes[self.rank])
        self.scatter(b"".join(parts), received, root, sizes)
        return pickle.loads(received)

    def alltoall_object(self, values: Sequence[T]) -> list[T]:
        parts = self._one_each(values)
        sent = array("Q", map(len, parts))
        sizes = array("Q", sent)
        self.alltoall(sizes)
        received = bytearray(sum(sizes))
        self.alltoall(b"".join(parts), received, sent, sizes)
        return _unpickled(received, sizes)

    def send_object(self, value: Any, to: int, tag: int = 0) -> None:
        data = _pickled(value)
        self.send(array("Q", [len(data)]), to, tag)
        self.send(data, to, tag)

    def recv_object(self, source: int, tag: int = 0) -> Any:
        size = array("Q", [0])
        self.recv(size, source, tag)
        received = bytearray(size[0])
        self.recv(received, source, tag)
        return pickle.loads(received)

    def __enter__(self) -> Communicator:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _sizes_of_all(self, data: bytes) -> Sequence[int]:
        sizes = array("Q", [len(data)] * self.size)
        self.allgather(None, sizes)
        return sizes

    def _one_each(self, values: Sequence[Any] | None) -> list[bytes]:
        if values is None or len(values) != self.size:
            raise InputError(f"the call takes one value for each of the {self.size} ranks")
        return [_pickled(value) for value in values]


def connect(*, rank: int | None = None, size: int | None = None, rendezvous: str | None = None,
            job: str | None = None, token: str | None = None, transport: str | None = None,
            interface: str | None = None, location: str | None = None,
            timeout: float | None = None, strict: bool | None = None,
            progress: str | None = None, encrypt: bool | None = None) -> Communicator:
    """Joins the job that the environment describes. With no launcher that is a job of one rank.

    Each argument overrides its variable, as `progress="thread"` does TUTTI_PROGRESS.
    """
    return Communicator(_real.connect(locals()))


def _pickled(value: Any) -> bytes:
    return pickle.dumps(value, pickle.HIGHEST_PROTOCOL)


def _unpickled(data: bytearray, sizes: Sequence[int]) -> list[Any]:
    view = memoryview(data)
    return [pickle.loads(view[end - size:end])
            for size, end in zip(sizes, itertools.accumulate(sizes))]

"""torch.distributed's calls as tutti's."""
from __future__ import annotations

import math
import multiprocessing.util
import threading
from datetime import timedelta
from typing import Any, Callable, Sequence

import torch
import torch.distributed as dist

from .._real import Pending
from ..communicator import Communicator
from ..errors import InputError
from .meeting import connect_through
from .staging import Outputs, Tensor, counts_of, joined, only, readable
from .work import Keeper, ReceiveFromAny, Work

Tensors = Sequence[Tensor]

_OPERATORS = {"SUM": "sum", "AVG": "average", "PRODUCT": "product", "MIN": "min", "MAX": "max",
              "BAND": "bit_and", "BOR": "bit_or", "BXOR": "bit_xor"}
_SECONDS_TO_FINISH_AT_EXIT = 2


class ProcessGroupTutti(dist.ProcessGroup):
    def __init__(self, store: Any, rank: int, size: int, timeout: timedelta) -> None:
        super().__init__(rank, size)
        self._world = connect_through(store, rank, size)
        self._keeper = Keeper(timeout)
        self._name = ""
        self._description = ""
        # Autograd's threads and futures' callbacks start calls too.
        self._starting = threading.RLock()
        # Unlike atexit, this also runs in a child of multiprocessing.
        self._close = multiprocessing.util.Finalize(
            self, _close, (self._world, self._keeper), exitpriority=0)

    def allreduce(self, tensors: Tensors, opts: Any = None) -> Work:
        if only(tensors).is_sparse:
            return self._allreduce_sparse(tensors, opts)
        return self.allreduce_coalesced(tensors, opts)

    def allreduce_coalesced(self, tensors: Tensors, opts: Any = None) -> Work:
        return self._start(tensors, lambda out: [
            self._world.iallreduce(out.one(each), _operator(opts, each)) for each in tensors])

    def reduce(self, tensors: Tensors, opts: Any) -> Work:
        data = only(tensors)
        return self._start(tensors, lambda out: [
            self._world.ireduce(out.one(data), _operator(opts, data), opts.rootRank)])

    def broadcast(self, tensors: Tensors, opts: Any) -> Work:
        data = only(tensors)
        is_root = opts.rootRank == self._world.rank
        return self._start(tensors, lambda out: [
            self._world.ibroadcast(readable(data) if is_root else out.one(data), opts.rootRank)])

    def allgather(self, lists: Sequence[Tensors], inputs: Tensors, opts: Any = None) -> Work:
        outputs = only(lists)
        return self._start(outputs, lambda out: [
            self._world.iallgather(readable(only(inputs)), out.joined(outputs),
                                   _unequal(counts_of(outputs)))])

    def allgather_coalesced(self, lists: Sequence[Tensors], inputs: Tensors,
                            opts: Any = None) -> Work:
        return self._start([each for of_rank in lists for each in of_rank], lambda out: [
            self._world.iallgather(readable(data), out.joined([of_rank[i] for of_rank in lists]))
            for i, data in enumerate(inputs)])

    def all_gather_single(self, output: Tensor, data: Tensor, opts: Any = None) -> Work:
        return self.all_gather_single_coalesced([output], [data])

    def all_gather_single_coalesced(self, outputs: Tensors, inputs: Tensors,
                                    opts: Any = None) -> Work:
        return self._start(outputs, lambda out: [
            self._world.iallgather(readable(data, whole), whole)
            for data, whole in zip(inputs, map(out.one, outputs))])

    def gather(self, lists: Sequence[Tensors], inputs: Tensors, opts: Any) -> Work:
        outputs = only(lists) if opts.rootRank == self._world.rank else []
        return self._start(outputs, lambda out: [
            self._world.igather(readable(only(inputs)), out.joined(outputs) if outputs else None,
                                opts.rootRank)])

    def scatter(self, outputs: Tensors, lists: Sequence[Tensors], opts: Any) -> Work:
        whole = joined(only(lists)) if opts.rootRank == self._world.rank else None
        return self._start(outputs, lambda out: [
            self._world.iscatter(whole, out.one(only(outputs)), opts.rootRank)])

    def reduce_scatter(self, outputs: Tensors, lists: Sequence[Tensors], opts: Any = None) -> Work:
        return self._start(outputs, lambda out: [
            self._world.ireduce_scatter(joined(inputs), out.one(own), _operator(opts, own),
                                        _unequal(counts_of(inputs)))
            for own, inputs in zip(outputs, lists)])

    def reduce_scatter_single(self, output: Tensor, data: Tensor, opts: Any = None) -> Work:
        return self.reduce_scatter_single_coalesced([output], [data], opts)

    def reduce_scatter_single_coalesced(self, outputs: Tensors, inputs: Tensors,
                                        opts: Any = None) -> Work:
        return self._start(outputs, lambda out: [
            self._world.ireduce_scatter(readable(data, own), own, _operator(opts, own))
            for data, own in zip(inputs, map(out.one, outputs))])

    def alltoall(self, outputs: Tensors, inputs: Tensors, opts: Any = None) -> Work:
        return self._start(outputs, lambda out: [
            self._world.ialltoall(joined(inputs), out.joined(outputs), counts_of(inputs),
                                  counts_of(outputs))])

    def all_to_all_single(self, output: Tensor, data: Tensor, output_rows: Sequence[int],
                          input_rows: Sequence[int], opts: Any = None) -> Work:
        # Ranks may differ in whether they give row counts, so all give counts.
        counts = self._counts(data, input_rows), self._counts(output, output_rows)
        return self._start([output], lambda out: [
            self._world.ialltoall(readable(data, output), out.one(output), *counts)])

    def barrier(self, opts: Any = None) -> Work:
        return self._start([], lambda out: [self._world.ibarrier()])

    def send(self, tensors: Tensors, to: int, tag: int) -> Work:
        return self._start(tensors, lambda out: [
            self._world.isend(readable(only(tensors)), to, tag)])

    def recv(self, tensors: Tensors, source: int, tag: int) -> Work:
        return self._start(tensors, lambda out: [
            self._world.irecv(out.one(only(tensors)), source, tag)], source)

    def recv_anysource(self, tensors: Tensors, tag: int) -> Work:
        return ReceiveFromAny(self._keeper, tensors, lambda: self._recv_if_sent(tensors, tag))

    # The names of earlier versions.
    _allgather_base = all_gather_single
    _reduce_scatter_base = reduce_scatter_single
    allgather_into_tensor_coalesced = all_gather_single_coalesced
    reduce_scatter_tensor_coalesced = reduce_scatter_single_coalesced
    alltoall_base = all_to_all_single

    def getBackendName(self) -> str:
        return "tutti"

    def getGroupName(self) -> str:
        return self._name

    def setGroupName(self, name: str) -> None:
        self._name = name

    def getGroupDesc(self) -> str:
        return self._description

    def setGroupDesc(self, description: str) -> None:
        self._description = description

    _set_group_name = setGroupName
    _set_group_desc = setGroupDesc
    group_name = property(getGroupName)
    group_desc = property(getGroupDesc)

    def shutdown(self) -> None:
        self._keeper.close(self._keeper.timeout.total_seconds())
        self._close()

    def abort(self) -> None:
        self._keeper.close(0)
        self._close()

    def _start(self, results: Any, start: Callable[[Outputs], list[Pending]],
               source: int = -1) -> Work:
        outputs = Outputs()
        with self._starting:
            return Work(self._keeper, start(outputs), results, outputs.copies_back, source)

    def _recv_if_sent(self, tensors: Tensors, tag: int) -> Work | None:
        with self._starting:
            source = self._world._find_sender(tag)
            return None if source is None else self.recv(tensors, source, tag)

    def _allreduce_sparse(self, tensors: Tensors, opts: Any) -> Work:
        data = only(tensors)
        if _operator(opts, data) != "sum":
            raise InputError("sparse tensors can only be summed")
        own = data.detach().coalesce()
        with self._starting:
            parts = self._world.allgather_object((own.indices(), own.values()))
        total = torch.sparse_coo_tensor(torch.cat([indices for indices, _ in parts], dim=1),
                                        torch.cat([values for _, values in parts]), data.shape)
        return Work(self._keeper, [], tensors, [lambda: data.copy_(total.coalesce())])

    def _counts(self, tensor: Tensor, rows: Sequence[int]) -> list[int]:
        size = self._world.size
        if not rows and len(tensor) % size != 0:
            raise InputError(f"{len(tensor)} rows do not divide among {size} ranks")
        width = math.prod(tensor.shape[1:])
        return [count * width for count in rows or [len(tensor) // size] * size]


def _operator(opts: Any, tensor: Tensor) -> str:
    given = getattr(opts, "reduceOp", opts)
    for name, op in _OPERATORS.items():
        if given is None or given == getattr(dist.ReduceOp, name):
            return "max" if op == "sum" and tensor.dtype == torch.bool else op
    raise InputError(f"tutti has no such ReduceOp (known: {', '.join(_OPERATORS)})")


def _unequal(counts: list[int]) -> list[int] | None:
    """Some algorithms need blocks that are known to be equal."""
    return counts if len(set(counts)) > 1 else None


def _close(world: Communicator, keeper: Keeper) -> None:
    keeper.close(_SECONDS_TO_FINISH_AT_EXIT)
    world.close()

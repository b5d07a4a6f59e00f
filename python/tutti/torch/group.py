"""torch.distributed's calls as tutti's."""
from __future__ import annotations

import math
from datetime import timedelta
from typing import Any, Iterable, Sequence

import torch

from .._real import Pending
from ..errors import InputError
from . import monitoring, overloads
from .collectives import MAX_CALLS_IN_FLIGHT, Collective
from .lifecycle import GroupLifecycle
from .overloads import CallOptions, Timeout, options_of, or_short_form
from .reductions import combined, operator_for, sum_sparse
from .staging import Outputs, Tensor, Tensors, counts_of, joined, only, readable
from .work import Work, seconds_of

Call = tuple[Any, ...]  # a non-blocking method of the communicator, and its arguments

_DEFAULTS = CallOptions()


class ProcessGroupTutti(GroupLifecycle):
    """Methods and parameters have PyTorch's names, because callers may pass keywords."""

    @or_short_form(overloads.allreduce)
    def allreduce(self, tensors: Tensors, opts: Any = _DEFAULTS) -> Work:
        own = None if len(tensors) == 1 else combined(tensors, opts)
        out, op = Outputs(tensors), operator_for(opts, tensors[0])
        if tensors[0].is_sparse:
            if op != "sum":
                raise InputError("sparse tensors can only be summed")
            own = (tensors[0].detach() if own is None else own).coalesce()
            return self._start_lazily("sparse_all_reduce", tensors, out, opts,
                                      sum_sparse(self._world, own, tensors),
                                      MAX_CALLS_IN_FLIGHT + 1)
        buffer = out.one(tensors[0], own)
        if own is not None:
            out.copy(buffer, tensors[1:])
        return self._start("all_reduce", tensors, out, opts, (self._world.iallreduce, buffer, op))

    def allreduce_coalesced(self, tensors: Tensors, opts: Any = _DEFAULTS) -> Work:
        out = Outputs(tensors)
        return self._start("all_reduce", tensors, out, opts, *[
            (self._world.iallreduce, out.one(each), operator_for(opts, each)) for each in tensors])

    @or_short_form(overloads.reduce)
    def reduce(self, tensors: Tensors, opts: Any = _DEFAULTS) -> Work:
        data, out = only(tensors), Outputs(tensors)
        return self._start("reduce", tensors, out, opts, (
            self._world.ireduce, out.one(data), operator_for(opts, data), opts.rootRank))

    @or_short_form(overloads.broadcast)
    def broadcast(self, tensors: Tensors, opts: Any = _DEFAULTS) -> Work:
        if not 0 <= opts.rootTensor < len(tensors):
            raise InputError(f"root tensor {opts.rootTensor} is not one of the {len(tensors)}")
        data, out = tensors[opts.rootTensor], Outputs(tensors)
        buffer = readable(data) if opts.rootRank == self._world.rank else out.one(data)
        out.copy(buffer, [each for each in tensors if each is not data])
        return self._start("broadcast", tensors, out, opts,
                           (self._world.ibroadcast, buffer, opts.rootRank))

    @or_short_form(overloads.allgather)
    def allgather(self, output_tensors: Sequence[Tensors], input_tensors: Tensors,
                  opts: Any = _DEFAULTS) -> Work:
        out = Outputs(_as_result(output_tensors))
        if len(input_tensors) == 1:
            counts = _unless_equal(self._one_count_each(only(output_tensors)))
        else:
            counts = None
            for tensors in output_tensors:
                _require_counts(tensors, counts_of(input_tensors) * self._world.size)
        return self._start("all_gather", input_tensors, out, opts, (
            self._world.iallgather, joined(input_tensors), out.joined(*output_tensors), counts))

    def allgather_coalesced(self, output_lists: Sequence[Tensors], input_list: Tensors,
                            opts: Any = _DEFAULTS) -> Work:
        out = Outputs(_as_result(output_lists))
        for tensors in output_lists:
            _require_counts(tensors, counts_of(input_list))
        return self._start("all_gather", input_list, out, opts, *[
            (self._world.iallgather, readable(data), out.joined(copies))
            for data, *copies in zip(input_list, *output_lists)])

    def all_gather_single(self, output: Tensor, input: Tensor, opts: Any = _DEFAULTS) -> Work:
        return self.all_gather_single_coalesced([output], [input], opts)

    def all_gather_single_coalesced(self, outputs: Tensors, inputs: Tensors,
                                    opts: Any = _DEFAULTS) -> Work:
        blocks = [torch.atleast_1d(whole.detach()).chunk(self._world.size) for whole in outputs]
        out = Outputs(blocks[0] if len(blocks) == 1 else _as_result(list(zip(*blocks))))
        return self._start("all_gather", inputs, out, opts, *[
            (self._world.iallgather, readable(data, whole), whole)
            for data, whole in _pairs(inputs, list(map(out.one, outputs)))])

    @or_short_form(overloads.gather)
    def gather(self, output_tensors: Sequence[Tensors], input_tensors: Tensors,
               opts: Any = _DEFAULTS) -> Work:
        data, out, whole = only(input_tensors), Outputs([]), None
        if opts.rootRank == self._world.rank:
            out = Outputs(only(output_tensors))
            _require_counts(out.results, [data.numel()] * self._world.size)
            whole = out.joined(out.results)
        return self._start("gather", input_tensors, out, opts,
                           (self._world.igather, readable(data), whole, opts.rootRank))

    @or_short_form(overloads.scatter)
    def scatter(self, output_tensors: Tensors, input_tensors: Sequence[Tensors],
                opts: Any = _DEFAULTS) -> Work:
        out, inputs, whole = Outputs(output_tensors), [], None
        own = out.one(only(output_tensors))
        if opts.rootRank == self._world.rank:
            inputs = only(input_tensors)
            _require_counts(inputs, [own.numel()] * self._world.size)
            whole = readable(joined(inputs), own)
        return self._start("scatter", inputs, out, opts,
                           (self._world.iscatter, whole, own, opts.rootRank))

    @or_short_form(overloads.reduce_scatter)
    def reduce_scatter(self, output_tensors: Tensors, input_tensors: Sequence[Tensors],
                       opts: Any = _DEFAULTS) -> Work:
        out = Outputs(output_tensors)
        return self._start("reduce_scatter", output_tensors, out, opts, *[
            (self._world.ireduce_scatter, readable(joined(inputs), own), own,
             operator_for(opts, own), _unless_equal(self._one_count_each(inputs)))
            for inputs, own in _pairs(input_tensors, list(map(out.one, output_tensors)))])

    def reduce_scatter_single(self, outputTensor: Tensor, inputTensor: Tensor,
                              opts: Any = _DEFAULTS) -> Work:
        return self.reduce_scatter_single_coalesced([outputTensor], [inputTensor], opts)

    def reduce_scatter_single_coalesced(self, outputs: Tensors, inputs: Tensors,
                                        opts: Any = _DEFAULTS) -> Work:
        out = Outputs(outputs)
        return self._start("reduce_scatter", inputs, out, opts, *[
            (self._world.ireduce_scatter, readable(data, own), own, operator_for(opts, own))
            for data, own in _pairs(inputs, list(map(out.one, outputs)))])

    def alltoall(self, output_tensors: Tensors, input_tensors: Tensors,
                 opts: Any = _DEFAULTS) -> Work:
        out = Outputs(output_tensors)
        counts = self._one_count_each(input_tensors), self._one_count_each(output_tensors)
        return self._start("all_to_all", input_tensors, out, opts, (
            self._world.ialltoall, joined(input_tensors), out.joined(output_tensors), *counts))

    def all_to_all_single(self, output: Tensor, input: Tensor, output_split_sizes: Sequence[int],
                          input_split_sizes: Sequence[int], opts: Any = None, *,
                          timeout: Timeout = None) -> Work:
        out = Outputs([output])
        buffer = out.one(output)
        # Ranks may differ in whether they give row counts, so all give counts.
        counts = self._counts(input, input_split_sizes), self._counts(output, output_split_sizes)
        return self._start("all_to_all", [input], out, options_of(opts, timeout),
                           (self._world.ialltoall, readable(input, buffer), buffer, *counts))

    def barrier(self, opts: Any = None, *, timeout: Timeout = None) -> Work:
        out = Outputs([])
        out.last_step = self._messages.deliver_arrived
        # It takes all the room, so that it starts only when every earlier collective is delivered.
        return self._start_lazily("barrier", [], out, options_of(opts, timeout),
                                  _started([(self._world.ibarrier,)]), MAX_CALLS_IN_FLIGHT,
                                  needs_finishing=False)

    def monitored_barrier(self, timeout: timedelta | float | None = None,
                          wait_all_ranks: bool = False) -> None:
        if self._world.rank != 0:
            return monitoring.check_in(self._messages, self._world.rank, self._timeout)
        seconds = timeout.total_seconds() if isinstance(timeout, timedelta) else timeout
        monitoring.monitor(self._messages, self._world.size,
                           self._timeout if seconds is None or seconds < 0 else seconds,
                           wait_all_ranks)

    def send(self, tensors: Tensors, dstRank: int, tag: int) -> Work:
        self._operations += 1
        return self._messages.send(only(tensors), dstRank, tag, self._timeout)

    def recv(self, tensors: Tensors, srcRank: int, tag: int) -> Work:
        self._operations += 1
        return self._messages.recv(only(tensors), srcRank, tag, self._timeout)

    def recv_anysource(self, tensors: Tensors, tag: int) -> Work:
        self._operations += 1
        return self._messages.recv_from_any(only(tensors), tag, self._timeout)

    # The names of earlier versions.
    _allgather_base = all_gather_single
    _reduce_scatter_base = reduce_scatter_single
    allgather_into_tensor_coalesced = all_gather_single_coalesced
    reduce_scatter_tensor_coalesced = reduce_scatter_single_coalesced
    alltoall_base = all_to_all_single

    def _start(self, name: str, inputs: Tensors, out: Outputs, opts: Any, *calls: Call) -> Work:
        return self._start_lazily(name, inputs, out, opts, _started(calls), len(calls),
                                  needs_finishing=bool(out.copies))

    def _start_lazily(self, name: str, inputs: Tensors, out: Outputs, opts: Any,
                      calls: Iterable[Pending], count: int, needs_finishing: bool = True) -> Work:
        self._operations += 1
        work = Collective(self._collectives, name, inputs, out,
                          seconds_of(opts.timeout) or self._timeout)
        # PyTorch 2 says when the caller is about to wait, which then finishes the work.
        self._collectives.start(work, calls, count,
                                needs_finishing and getattr(opts, "asyncOp", True))
        return work

    def _one_count_each(self, tensors: Tensors) -> list[int]:
        if len(tensors) != self._world.size:
            raise InputError(f"the list has {len(tensors)} tensors for {self._world.size} ranks")
        return counts_of(tensors)

    def _counts(self, tensor: Tensor, rows: Sequence[int]) -> list[int]:
        size = self._world.size
        if len(rows) == 0 and len(tensor) % size != 0:
            raise InputError(f"{len(tensor)} rows do not divide among {size} ranks")
        width = math.prod(tensor.shape[1:])
        return [int(count) * width for count in list(rows) or [len(tensor) // size] * size]


def _started(calls: Iterable[Call]) -> Iterable[Pending]:
    return (method(*arguments) for method, *arguments in calls)


def _as_result(lists: Sequence[Tensors]) -> Sequence[Any]:
    """What Gloo's future holds for lists of outputs."""
    return lists[0] if len(lists) == 1 else [list(tensors) for tensors in lists]


def _unless_equal(counts: list[int]) -> list[int] | None:
    """Some algorithms need blocks that are known to be equal."""
    return counts if len(set(counts)) > 1 else None


def _require_counts(tensors: Tensors, counts: list[int]) -> None:
    if counts_of(tensors) != counts:
        raise InputError(f"the list's tensors have {counts_of(tensors)} elements, not {counts}")


def _pairs(inputs: Sequence[Any], outputs: Tensors) -> Iterable[tuple[Any, Tensor]]:
    if len(inputs) != len(outputs):
        raise InputError(f"there are {len(inputs)} inputs for {len(outputs)} outputs")
    return zip(inputs, outputs)

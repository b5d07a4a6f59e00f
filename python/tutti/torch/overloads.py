"""ProcessGroup's short forms, such as `group.broadcast(tensor, 1)`.

Each function here has the parameters of a short form, and returns the full form's arguments.
"""
from __future__ import annotations

import functools
from datetime import timedelta
from typing import Any, Callable, NamedTuple, Optional, TypeVar, cast

import torch
from torch.distributed import ReduceOp

from .staging import Tensor, Tensors

Arguments = tuple[Any, ...]
Timeout = Optional[timedelta]
Method = TypeVar("Method", bound=Callable[..., Any])

# The full forms take lists of tensors, and an object with the options.
_SHORT_ARGUMENTS = (torch.Tensor, timedelta, ReduceOp, type(ReduceOp.SUM))


class CallOptions(NamedTuple):
    """The fields of PyTorch's AllreduceOptions, BroadcastOptions and so on."""

    reduceOp: Any = ReduceOp.SUM
    rootRank: int = 0
    rootTensor: int = 0
    timeout: Timeout = None


def or_short_form(expand: Callable[..., Arguments]) -> Callable[[Method], Method]:
    def decorate(method: Method) -> Method:
        @functools.wraps(method)
        def either_form(group: Any, *arguments: Any, **keywords: Any) -> Any:
            for argument in (*arguments, *keywords.values()):
                if isinstance(argument, _SHORT_ARGUMENTS) or argument is None:
                    return method(group, *expand(*arguments, **keywords))
            return method(group, *arguments, **keywords)

        return cast(Method, either_form)

    return decorate


def allreduce(tensor: Tensor = None, op: Any = ReduceOp.SUM, timeout: Timeout = None, *,
              tensors: Tensors | None = None) -> Arguments:
    given = tensor if tensors is None else tensors
    return [given] if isinstance(given, torch.Tensor) else given, CallOptions(op, timeout=timeout)


def reduce(tensor: Tensor, root: int, op: Any = ReduceOp.SUM, timeout: Timeout = None) -> Arguments:
    return [tensor], CallOptions(op, root, timeout=timeout)


def broadcast(tensor: Tensor, root: int, timeout: Timeout = None) -> Arguments:
    return [tensor], CallOptions(rootRank=root, timeout=timeout)


def allgather(output_tensors: Tensors, input_tensor: Tensor, timeout: Timeout = None) -> Arguments:
    return [output_tensors], [input_tensor], CallOptions(timeout=timeout)


def gather(output_tensors: Tensors, input_tensor: Tensor, root: int,
           timeout: Timeout = None) -> Arguments:
    return [output_tensors], [input_tensor], CallOptions(rootRank=root, timeout=timeout)


def scatter(output_tensor: Tensor, input_tensors: Tensors, root: int,
            timeout: Timeout = None) -> Arguments:
    return [output_tensor], [input_tensors], CallOptions(rootRank=root, timeout=timeout)


def reduce_scatter(output: Tensor, input: Tensors, op: Any = ReduceOp.SUM,
                   timeout: Timeout = None) -> Arguments:
    return [output], [input], CallOptions(op, timeout=timeout)


def options_of(opts: Any, timeout: Timeout) -> Any:
    """For the methods whose short form only has a timeout in place of the options."""
    if opts is None or isinstance(opts, timedelta):
        return CallOptions(timeout=opts or timeout)
    return opts

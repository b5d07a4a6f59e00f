"""PyTorch's ReduceOp as tutti's operators, and the sum of sparse tensors."""
from __future__ import annotations

import functools
from typing import Any, Iterator

import torch
from torch.distributed import ReduceOp

from .._real import Pending
from ..communicator import Communicator
from ..errors import InputError
from .staging import Tensor, Tensors

# tutti's name, and the function that combines one rank's tensors.
_OPERATORS = {
    "SUM": ("sum", torch.add), "AVG": ("average", torch.add), "PRODUCT": ("product", torch.mul),
    "MIN": ("min", torch.minimum), "MAX": ("max", torch.maximum),
    "BAND": ("bit_and", torch.bitwise_and), "BOR": ("bit_or", torch.bitwise_or),
    "BXOR": ("bit_xor", torch.bitwise_xor),
}


def operator_for(opts: Any, tensor: Tensor) -> str:
    name = _look_up(opts)[0]
    return "max" if name == "sum" and tensor.dtype == torch.bool else name


def combined(tensors: Tensors, opts: Any) -> Tensor:
    """A rank may contribute several tensors."""
    if len({(tensor.shape, tensor.dtype, tensor.layout) for tensor in tensors}) != 1:
        raise InputError("allreduce takes one or more tensors of the same shape and type")
    return functools.reduce(_look_up(opts)[1], [tensor.detach() for tensor in tensors])


def sum_sparse(world: Communicator, own: Tensor, results: Tensors) -> Iterator[Pending]:
    """Each call must be done before the next is asked for. `own` is coalesced."""
    header = torch.tensor([own._nnz(), own.sparse_dim(), *own.shape], device="cpu")
    headers = header.new_empty(world.size, len(header))
    yield world.iallgather(header, headers)
    if not (headers[:, 1:] == header[1:]).all():
        raise InputError("the ranks' sparse tensors differ in shape")
    counts = headers[:, 0].tolist()
    parts = []
    for rows in own.indices().t(), own.values():
        everyones = rows.new_empty(sum(counts), *rows.shape[1:])
        width = rows.shape[1:].numel()
        yield world.iallgather(rows.contiguous(), everyones, [count * width for count in counts])
        parts.append(everyones.split(counts))
    total = functools.reduce(torch.add, [
        torch.sparse_coo_tensor(indices.t().contiguous(), values, own.shape).coalesce()
        for indices, values in zip(*parts)]).coalesce()
    for result in results:
        with torch.inference_mode(result.is_inference()), torch.no_grad():
            result.copy_(total)


def _look_up(opts: Any) -> tuple[str, Any]:
    given = opts.reduceOp
    for name, entry in _OPERATORS.items():
        if given == getattr(ReduceOp, name):
            return entry
    raise InputError(f"tutti has no such ReduceOp (known: {', '.join(_OPERATORS)})")

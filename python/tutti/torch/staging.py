"""Tensors as the contiguous buffers that tutti takes."""
from __future__ import annotations

from typing import Any, Callable, Sequence

import torch

from ..errors import InputError

Tensor = Any


def only(tensors: Sequence[Any]) -> Any:
    if len(tensors) != 1:
        raise InputError(f"tutti takes one tensor for each rank, not {len(tensors)}")
    return tensors[0]


def readable(tensor: Tensor, apart_from: Tensor = None) -> Tensor:
    if not _lies_plainly(tensor):
        return tensor.detach().resolve_conj().resolve_neg().contiguous()
    if apart_from is not None and _overlap(tensor, apart_from):
        return tensor.detach().clone()
    return tensor


def joined(tensors: Sequence[Tensor]) -> Tensor:
    _require_one_type(tensors)
    return torch.cat([tensor.detach().reshape(-1) for tensor in tensors])


def counts_of(tensors: Sequence[Tensor]) -> list[int]:
    return [tensor.numel() for tensor in tensors]


class Outputs:
    """Gives buffers for results, and notes what must then be copied back."""

    def __init__(self) -> None:
        self.copies_back: list[Callable[[], Any]] = []

    def one(self, tensor: Tensor) -> Tensor:
        if _lies_plainly(tensor):
            return tensor
        copy = readable(tensor)
        self.copies_back.append(lambda: tensor.copy_(copy))
        return copy

    def joined(self, tensors: Sequence[Tensor]) -> Tensor:
        _require_one_type(tensors)
        counts = counts_of(tensors)
        whole = tensors[0].new_empty(sum(counts))
        self.copies_back.append(lambda: [tensor.copy_(part.view(tensor.shape))
                                         for tensor, part in zip(tensors, whole.split(counts))])
        return whole


def _lies_plainly(tensor: Tensor) -> bool:
    return bool(tensor.is_contiguous() and not tensor.is_conj() and not tensor.is_neg())


def _overlap(one: Tensor, other: Tensor) -> bool:
    def end(tensor: Tensor) -> int:
        return int(tensor.data_ptr() + tensor.numel() * tensor.element_size())

    return bool(one.data_ptr() < end(other) and other.data_ptr() < end(one))


def _require_one_type(tensors: Sequence[Tensor]) -> None:
    if len({tensor.dtype for tensor in tensors}) != 1:
        raise InputError("the tensors of a list must have one type")

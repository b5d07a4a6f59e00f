"""Tensors as the contiguous buffers that tutti takes."""
from __future__ import annotations

from typing import Any, Callable, Sequence

import torch

from ..errors import InputError

Tensor = Any
Tensors = Sequence[Tensor]


def only(tensors: Sequence[Any]) -> Any:
    if len(tensors) != 1:
        raise InputError(f"this call takes one tensor for each rank, not {len(tensors)}")
    return tensors[0]


def readable(tensor: Tensor, apart_from: Tensor = None) -> Tensor:
    tensor = _computed(tensor)
    if not _lies_plainly(tensor):
        return tensor.detach().resolve_conj().resolve_neg().contiguous()
    if apart_from is not None and _overlap(tensor, apart_from):
        return tensor.detach().clone()
    return tensor


def joined(tensors: Tensors) -> Tensor:
    if len(tensors) == 1:
        return readable(tensors[0])
    _require_one_type(tensors)
    return torch.cat([tensor.detach().reshape(-1) for tensor in tensors])


def counts_of(tensors: Tensors) -> list[int]:
    return [tensor.numel() for tensor in tensors]


class Outputs:
    """Gives buffers for an operation's results, and notes what must then be copied back."""

    def __init__(self, results: Tensors) -> None:
        self.results = list(results)
        self.copies: list[tuple[Tensor, Tensor]] = []
        self.last_step: Callable[[], None] | None = None

    def one(self, tensor: Tensor, values: Tensor = None) -> Tensor:
        """A buffer that holds the tensor's values at first, or else `values`."""
        if values is None and _lies_plainly(tensor):
            return _computed(tensor)
        buffer = readable(tensor if values is None else values)
        self.copy(buffer, [tensor])
        return buffer

    def joined(self, *lists: Tensors) -> Tensor:
        """A buffer that is cut into the tensors of a list. Each list gets the same values."""
        _require_one_type([tensor for tensors in lists for tensor in tensors])
        counts = counts_of(lists[0])
        whole = torch.empty(sum(counts), dtype=lists[0][0].dtype, device=lists[0][0].device)
        for part, *tensors in zip(whole.split(counts), *lists):
            self.copy(part, tensors)
        return whole

    def copy(self, buffer: Tensor, tensors: Tensors) -> None:
        # Through `data`, autograd does not see the write, as it does not see Gloo's.
        self.copies += [(buffer, _computed(tensor).data) for tensor in tensors]

    def copy_back(self) -> None:
        if self.copies:
            with torch.inference_mode():  # the only mode that may write to every tensor
                for buffer, tensor in self.copies:
                    tensor.copy_(buffer.view(tensor.shape))
        if self.last_step is not None:
            self.last_step()


def _computed(tensor: Tensor) -> Tensor:
    """The result of a functional collective is a wrapper with no memory of its own."""
    return tensor.trigger_wait() if hasattr(tensor, "trigger_wait") else tensor


def _lies_plainly(tensor: Tensor) -> bool:
    if tensor.layout != torch.strided:
        raise InputError(f"this call takes dense tensors, not {tensor.layout}")
    return bool(tensor.is_contiguous() and not tensor.is_conj() and not tensor.is_neg())


def _overlap(one: Tensor, other: Tensor) -> bool:
    def end(tensor: Tensor) -> int:
        return int(tensor.data_ptr() + tensor.numel() * tensor.element_size())

    return bool(one.data_ptr() < end(other) and other.data_ptr() < end(one))


def _require_one_type(tensors: Tensors) -> None:
    if len({tensor.dtype for tensor in tensors}) != 1:
        raise InputError("the tensors of a list must have one type")

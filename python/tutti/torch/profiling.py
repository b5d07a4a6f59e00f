"""Operations as events of PyTorch's profiler, named like Gloo's: tutti:all_reduce."""
from __future__ import annotations

import threading

import torch

from .staging import Tensors


class ProfilerEvent:
    def __init__(self, name: str, inputs: Tensors) -> None:
        self._ended = torch.futures.Future()
        record = torch.autograd._record_function_with_args_enter(f"tutti:{name}", *inputs)
        torch.ops.profiler._call_end_callbacks_on_jit_fut(record, self._ended)

    @staticmethod
    def begin(name: str, inputs: Tensors) -> ProfilerEvent | None:
        return ProfilerEvent(name, inputs) if is_profiling() else None

    def end(self) -> None:
        # The profiler takes an event for asynchronous only if it ends on another thread. Otherwise
        # the computation that overlaps the operation would count as a part of it.
        thread = threading.Thread(target=self._ended.set_result, args=(None,), daemon=True)
        thread.start()
        thread.join()


def is_profiling() -> bool:
    return bool(torch.autograd._profiler_enabled())

"""tutti's calls as PyTorch's Work."""
from __future__ import annotations

import collections
import copy
import math
import threading
import time
from datetime import timedelta
from typing import Any, Iterable, Iterator

import torch

from .._real import Pending
from ..errors import CommunicationError, Error
from .profiling import ProfilerEvent
from .staging import Outputs, Tensors

# Before PyTorch 2 it is not in torch.distributed.
_Base: Any = torch._C._distributed_c10d.Work


def seconds_of(timeout: timedelta | None) -> float | None:
    """PyTorch writes "no timeout" as None, zero or -1 ms."""
    seconds = 0.0 if timeout is None else timeout.total_seconds()
    return seconds if seconds > 0 else None


def time_until(deadline: float) -> float:
    return min(max(deadline - time.monotonic(), 0), threading.TIMEOUT_MAX)


class Work(_Base):
    """One operation, which ends in two stages that any thread may carry out.

    It is *delivered* when its calls are done and its results are in the caller's tensors, or when
    it has failed. It is *settled* when its future, if it has one, has the outcome too.
    """

    # PyTorch's C++ may hold a Work without holding its Python object, whose methods are then lost.
    # So a thread keeps its newest Work until somebody waits for it, and __del__ keeps the object.
    _newest = threading.local()
    _dropped: collections.deque[Work] = collections.deque(maxlen=1024)

    def __init__(self, name: str, inputs: Tensors, outputs: Outputs, timeout: float) -> None:
        super().__init__()
        self.is_delivered = False
        self._name = name
        self._timeout = timeout
        self._expires = math.inf
        self._results: Tensors = outputs.results
        self._outputs: Outputs | None = outputs
        self._started: collections.deque[Pending] = collections.deque()
        self._unstarted: Iterator[Pending] = iter(())
        self._error: Exception | None = None
        self._is_claimed = False
        self._promise: Any = None
        self._future: Any = None
        self._delivering = threading.Lock()
        self._settling = threading.RLock()
        self._event = ProfilerEvent.begin(name, inputs)
        self._newest.work = self

    def __del__(self) -> None:
        self._outputs = None
        # DistributedDataParallel reads its count of active ranks after it has waited for it.
        first = self._results[0] if len(self._results) == 1 else None
        if isinstance(first, torch.Tensor) and first.numel() == 1:
            self._dropped.append(self)
        elif not self._is_claimed:
            self._results = []
            self._dropped.append(self)

    def wait(self, timeout: timedelta | None = None) -> bool:
        """If `timeout` passes first, this raises and the operation goes on."""
        self._claim()
        seconds = seconds_of(timeout)
        if not self.deliver(time.monotonic() + seconds if seconds else math.inf):
            raise Error(f"Operation timed out! The wait's timeout of {seconds:g} s has passed, and "
                        f"{self._name} is still under way")
        self.settle()
        if self._error is not None:
            raise copy.copy(self._error)
        return True

    def is_completed(self) -> bool:
        return self.deliver(0) and self.settle(blocking=False)

    def is_success(self) -> bool:
        return self._error is None

    def exception(self) -> Exception | None:
        return copy.copy(self._error)

    def result(self) -> list[Any]:
        return list(self._results)

    def get_future(self) -> Any:
        self._claim()
        if self._future is not None:
            return self._future
        with self._settling:
            if self._future is None:
                self._promise = torch.futures.Future()
                # An exception that is set directly reaches DistributedDataParallel as a result.
                self._future = self._promise.then(lambda done: done.wait())
        if self.is_delivered:
            self.settle()
        else:
            self._finish_in_background()
        return self._future

    def start(self, calls: Iterable[Pending]) -> None:
        self._started.extend(list(calls))

    def deliver(self, deadline: float) -> bool:
        """Waits until `deadline` at most; returns false if the operation is still under way."""
        if self.is_delivered:
            return True
        if not self._delivering.acquire(timeout=time_until(deadline)):
            return self.is_delivered
        try:
            if self._outputs is not None:
                try:
                    if not self._await_calls(deadline):
                        return False
                    self._outputs.copy_back()
                except RuntimeError as error:
                    self._error = copy.copy(error)  # its traceback would keep the rank in the job
                self._started.clear()
                self._unstarted, self._outputs = iter(()), None
                if self._event is not None:
                    self._event.end()
                self.is_delivered = True
                self._on_delivery()
        finally:
            self._delivering.release()
        return True

    def settle(self, blocking: bool = True) -> bool:
        """Runs the future's callbacks; returns false if another thread does. Requires delivery."""
        if self._future is None:
            return True
        if not self._settling.acquire(blocking):
            return False
        try:
            promise, self._promise = self._promise, None
            if promise is not None and self._error is not None:
                promise.set_exception(self.exception())
            elif promise is not None:
                promise.set_result(self.result())
        finally:
            self._settling.release()
        return True

    def cancel(self) -> None:
        """Fails the operation, and so the group, unless it is done."""
        self._expires = -math.inf
        for call in self._started.copy():
            call.cancel()
        self.deliver(math.inf)

    def _finish_in_background(self) -> None:
        raise NotImplementedError

    def _on_delivery(self) -> None:
        raise NotImplementedError

    def _claim(self) -> None:
        self._is_claimed = True
        if getattr(self._newest, "work", None) is self:
            self._newest.work = None

    def _await_calls(self, deadline: float) -> bool:
        while True:
            if not self._started:
                if (call := next(self._unstarted, None)) is None:
                    return True
                self._started.append(call)
            limit = min(deadline, self._expires)
            try:
                self._started[0].wait(time_until(limit))
            except TimeoutError:
                if time.monotonic() < limit:
                    raise  # from a signal handler
                if time.monotonic() < self._expires:
                    return False
                self._expire(self._started[0])
            self._started.popleft()

    def _expire(self, call: Pending) -> None:
        call.cancel()
        try:
            call.wait()  # succeeds only if the call ended just before it was cancelled
        except CommunicationError:
            raise self._timeout_error() from None

    def _timeout_error(self) -> CommunicationError:
        return CommunicationError(
            f"{self._name} timed out: it was not done within the timeout of {self._timeout:g} s")

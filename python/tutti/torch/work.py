"""tutti's calls as PyTorch's Work."""
from __future__ import annotations

import collections
import queue
import threading
import time
from datetime import timedelta
from typing import Any, Callable, Sequence

import torch

from .._real import Pending
from ..errors import CommunicationError

# Before PyTorch 2 it is not in torch.distributed.
_Base: Any = torch._C._distributed_c10d.Work


class Work(_Base):
    """`copies_back` run once all `calls` are done, and put results into the caller's tensors."""

    def __init__(self, keeper: Keeper, calls: Sequence[Pending], tensors: Any,
                 copies_back: Sequence[Callable[[], Any]] = (), source: int = -1) -> None:
        super().__init__()
        self.is_claimed = False
        self.is_over = False
        self._keeper = keeper
        self._calls = calls
        self._tensors = tensors
        self._copies_back = copies_back
        self._source = source
        self._error: Exception | None = None
        self._future: Any = None
        self._lock = threading.Lock()
        keeper.keep(self)

    def wait(self, timeout: timedelta | None = None) -> bool:
        self.is_claimed = True
        self.finish((timeout or self._keeper.timeout).total_seconds())
        if self._error is not None:
            raise self._error
        return True

    def finish(self, seconds: float) -> None:
        """A call that takes longer fails the group, as it would with Gloo."""
        deadline = time.monotonic() + seconds
        try:
            for call in self._calls:
                try:
                    call.wait(max(deadline - time.monotonic(), 0))
                except TimeoutError:
                    call.cancel()
                    raise CommunicationError(f"the call timed out after {seconds:g} s") from None
            self._calls = ()  # they would keep the rank in the job
            if self._copies_back:
                with self._lock, torch.no_grad():
                    for copy_back in self._copies_back:
                        copy_back()
                    self._copies_back = ()
        except Exception as error:
            self._error = self._error or error
        self.is_over = True
        self._keeper.release(self)

    def is_completed(self) -> bool:
        try:
            if not self.is_over and not all(call.test() for call in self._calls):
                return False
        except CommunicationError:
            pass  # finish() keeps it
        self.finish(0)
        return True

    def is_success(self) -> bool:
        return self._error is None

    def exception(self) -> Exception | None:
        return self._error

    def result(self) -> Any:
        return self._tensors

    def _source_rank(self) -> int:
        return self._source

    source_rank = _source_rank

    def get_future(self) -> Any:
        if self._future is None:
            self.is_claimed = True
            settled = torch.futures.Future()
            # An exception that is set directly reaches DistributedDataParallel as a result.
            self._future = settled.then(lambda done: done.wait())
            self._keeper.settle(self, settled)
        return self._future


class ReceiveFromAny(Work):
    """A receive that begins once `try_to_start` finds a rank that has sent."""

    def __init__(self, keeper: Keeper, tensors: Any,
                 try_to_start: Callable[[], Work | None]) -> None:
        self._try_to_start = try_to_start
        self._receive: Work | None = None
        self._is_matched = threading.Event()
        super().__init__(keeper, [], tensors)
        threading.Thread(target=self._look, name="tutti receive", daemon=True).start()

    def finish(self, seconds: float) -> None:
        if not self._is_matched.wait(seconds):
            self._error = CommunicationError(f"no rank sent a message within {seconds:g} s")
        elif self._receive is not None:
            self._receive.finish(seconds)
            self._source, self._error = self._receive._source, self._receive._error
        super().finish(0)

    def is_completed(self) -> bool:
        if not self._is_matched.is_set() or (self._receive and not self._receive.is_completed()):
            return self.is_over
        return super().is_completed()

    def _look(self) -> None:
        """On a thread, because a large send goes on only once its receive has begun."""
        pause = 1e-5
        try:
            while not self.is_over and self._receive is None:
                time.sleep(pause)
                pause = min(2 * pause, 1e-3)
                self._receive = self._try_to_start()
        except Exception as error:
            self._error = error
        self._is_matched.set()


class Keeper:
    """Keeps a group's Work alive, and settles its futures on a thread."""

    def __init__(self, timeout: timedelta) -> None:
        self.timeout = timeout
        self._under_way: dict[int, Work] = {}
        # PyTorch 1.13 holds no reference of its own to a Work that it is yet to wait for.
        self._unclaimed: collections.deque[Work] = collections.deque(maxlen=64)
        self._sweep_at = 16
        self._futures: queue.SimpleQueue[tuple[Work, Any] | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._serve, name="tutti futures", daemon=True)
        self._thread.start()

    def keep(self, work: Work) -> None:
        if len(self._under_way) >= self._sweep_at:
            for earlier in list(self._under_way.values()):
                earlier.is_completed()
            self._sweep_at = 16 + 2 * len(self._under_way)
        self._under_way[id(work)] = work

    def release(self, work: Work) -> None:
        if self._under_way.pop(id(work), None) is not None and not work.is_claimed:
            self._unclaimed.append(work)

    def settle(self, work: Work, future: Any) -> None:
        # A future's callback may wait for another future.
        if threading.current_thread() is self._thread:
            _settle(work, future)
        else:
            self._futures.put((work, future))

    def close(self, seconds: float) -> None:
        """Calls under way get so long to finish."""
        deadline = time.monotonic() + seconds
        for work in list(self._under_way.values()):
            work.finish(max(deadline - time.monotonic(), 0))
        self._futures.put(None)
        if threading.current_thread() is not self._thread:
            self._thread.join()
        self._unclaimed.clear()

    def _serve(self) -> None:
        while (entry := self._futures.get()) is not None:
            _settle(*entry)
            del entry


def _settle(work: Work, future: Any) -> None:
    try:
        work.wait()
    except Exception as error:
        future.set_exception(error)
    else:
        future.set_result(work.result())

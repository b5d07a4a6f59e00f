"""The order in which a group's collectives start and end, and the thread that ends them."""
from __future__ import annotations

import collections
import math
import queue
import threading
import time
from typing import Iterable

from .._real import Pending
from .profiling import is_profiling
from .staging import Outputs, Tensors
from .work import Work

#: With more calls in flight, starting one would block. PyTorch's asynchronous calls never do.
MAX_CALLS_IN_FLIGHT = 32
#: Callbacks that take longer may be waiting for a later future, so another thread goes on.
_MAX_CALLBACK_SECONDS = 0.1


class Collective(Work):
    """A collective's Work, which is delivered only after the group's earlier collectives."""

    def __init__(self, collectives: Collectives, name: str, inputs: Tensors, outputs: Outputs,
                 timeout: float) -> None:
        self._collectives = collectives
        self.first_call = 0
        self.is_deferred = False
        super().__init__(name, inputs, outputs, timeout)

    def defer(self, calls: Iterable[Pending]) -> None:
        """Each call starts once all earlier ones are done, so it may use their results."""
        def start_next() -> Pending | None:
            with self._collectives.starting:
                return next(unstarted, None)

        unstarted = iter(calls)
        self.is_deferred = True
        self._unstarted = iter(start_next, None)

    def deliver(self, deadline: float) -> bool:
        while not self.is_delivered and (oldest := self._collectives.oldest()) is not None:
            if self.is_delivered:
                break  # by another thread, so `oldest` is a later collective
            oldest._expires = min(oldest._expires, time.monotonic() + oldest._timeout)
            if not Work.deliver(oldest, deadline):
                return False
        return True

    def _finish_in_background(self) -> None:
        self._collectives.finisher.finish_future(self)

    def _on_delivery(self) -> None:
        self._collectives.oldest()  # drops this one from the queue


class Collectives:
    """A group's collectives that are not delivered yet."""

    def __init__(self, starting: threading.RLock) -> None:
        self.finisher = Finisher()
        self.starting = starting
        self._undelivered: collections.deque[Collective] = collections.deque()
        self._calls = 0

    def start(self, work: Collective, calls: Iterable[Pending], count: int,
              needs_finishing: bool) -> None:
        """`calls` is lazy, and starts `count` calls at most. It is deferred if they do not fit.

        A collective that `needs_finishing` has its results only once it is delivered.
        """
        while not self._fits(count) and (oldest := self.oldest()) and oldest.deliver(0):
            pass
        with self.starting:
            if self._fits(count):
                work.start(calls)
            else:
                work.defer(calls)
            work.first_call = self._calls
            self._calls += count
            self._undelivered.append(work)
        if needs_finishing or work.is_deferred or is_profiling():
            self.finisher.finish(work)

    def oldest(self) -> Collective | None:
        with self.starting:
            while self._undelivered and self._undelivered[0].is_delivered:
                self._undelivered.popleft()
            return self._undelivered[0] if self._undelivered else None

    def close(self, deadline: float) -> None:
        """Collectives that are not done by `deadline` are cancelled."""
        self._drain(deadline)
        self.finisher.close(deadline)
        self._drain(deadline)  # those that callbacks have started

    def _drain(self, deadline: float) -> None:
        while (oldest := self.oldest()) is not None:
            if not oldest.deliver(deadline):
                oldest.cancel()

    def _fits(self, count: int) -> bool:
        with self.starting:
            if (oldest := self.oldest()) is None:
                return count <= MAX_CALLS_IN_FLIGHT
            return (not self._undelivered[-1].is_deferred
                    and self._calls + count - oldest.first_call <= MAX_CALLS_IN_FLIGHT)


class Finisher:
    """Delivers and settles Work that nobody waits for, on a thread that starts on first use.

    One thread runs the callbacks in order, so that those which start collectives do so in the same
    order on every rank.
    """

    def __init__(self) -> None:
        self._queue: queue.SimpleQueue[Work | None] = queue.SimpleQueue()
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._worker: threading.Thread | None = None
        self._threads: list[threading.Thread] = []
        self._in_callbacks_since = math.inf

    def finish(self, work: Work) -> None:
        self._queue.put(work)
        with self._lock:
            if self._worker is None and not self._closed.is_set():
                self._start_worker()
                self._start(threading.Thread(target=self._watch, name="tutti watch", daemon=True))

    def finish_future(self, work: Work) -> None:
        if self.is_own_thread():  # in a callback, which is likely to wait for the future next
            work.deliver(math.inf)
            work.settle()
        else:
            self.finish(work)

    def is_own_thread(self) -> bool:
        return threading.current_thread() in self._threads

    def close(self, deadline: float) -> None:
        self._queue.put(None)
        while (worker := self._worker) and worker.is_alive() and time.monotonic() < deadline:
            worker.join(_MAX_CALLBACK_SECONDS)
        with self._lock:
            self._closed.set()
        for thread in self._threads:
            thread.join(_MAX_CALLBACK_SECONDS if deadline < math.inf else None)

    def _start_worker(self) -> None:
        self._in_callbacks_since = math.inf
        self._worker = threading.Thread(target=self._serve, name="tutti futures", daemon=True)
        self._start(self._worker)

    def _start(self, thread: threading.Thread) -> None:
        self._threads = [each for each in self._threads if each.is_alive()] + [thread]
        thread.start()

    def _serve(self) -> None:
        while (work := self._queue.get()) is not None:
            work.deliver(math.inf)
            self._in_callbacks_since = time.monotonic()
            work.settle(blocking=False)
            del work
            with self._lock:
                if self._worker is not threading.current_thread():
                    return
                self._in_callbacks_since = math.inf

    def _watch(self) -> None:
        while not self._closed.wait(_MAX_CALLBACK_SECONDS):
            with self._lock:
                is_stuck = time.monotonic() - self._in_callbacks_since > _MAX_CALLBACK_SECONDS
                if is_stuck and not self._queue.empty() and not self._closed.is_set():
                    self._start_worker()

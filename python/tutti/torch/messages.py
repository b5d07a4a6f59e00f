"""A group's sends and receives, with receives from any source."""
from __future__ import annotations

import collections
import math
import threading
import time
from datetime import timedelta

from ..communicator import Communicator
from ..errors import CommunicationError, InputError
from .staging import Outputs, Tensor, readable
from .work import Work, seconds_of, time_until

_MIN_PAUSE, _MAX_PAUSE = 1e-5, 1e-3


class Message(Work):
    """As with Gloo, the group's timeout counts from the start of a wait, not from the call."""

    def __init__(self, undelivered: set[Message], name: str, outputs: Outputs,
                 timeout: float) -> None:
        super().__init__(name, outputs.results, outputs, timeout)
        self.source = -1
        self._undelivered = undelivered

    def wait(self, timeout: timedelta | None = None) -> bool:
        self._expires = math.inf if seconds_of(timeout) else time.monotonic() + self._timeout
        return super().wait(timeout)

    def _source_rank(self) -> int:
        return self.source

    source_rank = _source_rank

    def _finish_in_background(self) -> None:
        def finish() -> None:
            while not self.deliver(time.monotonic() + 0.1):
                pass  # meanwhile a wait may have set the time at which the message expires
            self.settle()

        threading.Thread(target=finish, name="tutti message", daemon=True).start()

    def _on_delivery(self) -> None:
        self._undelivered.discard(self)


class ReceiveFromAny(Message):
    """A receive that starts once some rank's message has arrived."""

    def __init__(self, undelivered: set[Message], tensor: Tensor, timeout: float,
                 matching: threading.RLock) -> None:
        outputs = Outputs([tensor])
        super().__init__(undelivered, "recvAnySource", outputs, timeout)
        self._buffer = outputs.one(tensor)
        self._matching = matching
        self.stopped_waiting = threading.Event()

    def receive(self, world: Communicator, source: int, tag: int) -> None:
        self.source = source
        self.start([world._irecv_at_most(self._buffer, source, tag)])
        self._buffer = None
        self.stopped_waiting.set()

    def withdraw(self, error: Exception) -> None:
        """Fails the receive unless it has started. The group is not harmed."""
        with self._matching:
            if not self.stopped_waiting.is_set():
                self._buffer, self._error = None, type(error)(*error.args)
                self.stopped_waiting.set()

    def _await_calls(self, deadline: float) -> bool:
        if not self.stopped_waiting.wait(time_until(min(deadline, self._expires))):
            if time.monotonic() < self._expires:
                return False
            self.withdraw(self._timeout_error())
        return super()._await_calls(deadline)


class Messages:
    """A group's messages that are not delivered yet. They go on if the caller drops their Work."""

    def __init__(self, world: Communicator, starting: threading.RLock) -> None:
        self._world = world
        self._starting = starting
        self._undelivered: set[Message] = set()
        self._sweep_at = 16
        # By tag, oldest first, so that one sender's messages fill the receives in order.
        self._unmatched: dict[int, collections.deque[ReceiveFromAny]] = {}
        self._matcher: threading.Thread | None = None

    def send(self, tensor: Tensor, to: int, tag: int, timeout: float) -> Message:
        work = Message(self._undelivered, "send", Outputs([tensor]), timeout)
        with self._starting:
            work.start([self._world.isend(readable(tensor), to, tag)])
        return self._keep(work)

    def recv(self, tensor: Tensor, source: int, tag: int, timeout: float) -> Message:
        outputs = Outputs([tensor])
        work = Message(self._undelivered, "recv", outputs, timeout)
        work.source = source
        with self._starting:
            self._match()  # earlier receives have the first claim on what has arrived
            work.start([self._world._irecv_at_most(outputs.one(tensor), source, tag)])
        return self._keep(work)

    def recv_from_any(self, tensor: Tensor, tag: int, timeout: float) -> ReceiveFromAny:
        if tag < 0:
            raise InputError(f"recv: tag {tag} is negative")
        work = ReceiveFromAny(self._undelivered, tensor, timeout, self._starting)
        with self._starting:
            self._unmatched.setdefault(tag, collections.deque()).append(work)
            self._match()
            if self._unmatched and self._matcher is None:
                self._matcher = threading.Thread(target=self._keep_matching, name="tutti receive",
                                                 daemon=True)
                self._matcher.start()
        self._keep(work)
        return work

    def deliver_arrived(self) -> None:
        with self._starting:
            self._match()
        for work in self._undelivered.copy():
            work.deliver(0)
        self._sweep_at = 16 + 2 * len(self._undelivered)

    def fail(self, reason: str) -> None:
        """Ends every rank's calls, with an error that gives the reason."""
        self._world._fail(reason)

    def close(self, deadline: float) -> None:
        """Messages that are not done by `deadline` are given up, and the rank leaves the job."""
        undelivered = self._undelivered.copy()
        with self._starting:
            self._match()
            for work in undelivered:
                if isinstance(work, ReceiveFromAny):
                    work.withdraw(CommunicationError("the process group was destroyed"))
            matcher = self._matcher
        if matcher is not None and matcher is not threading.current_thread():
            matcher.join()
        if unfinished := [work for work in undelivered if not work.deliver(deadline)]:
            self._world._leave()  # first, or cancelling would fail the other ranks' calls too
            for work in unfinished:
                work.cancel()

    def _keep(self, work: Message) -> Message:
        self._undelivered.add(work)
        if len(self._undelivered) > self._sweep_at:
            self.deliver_arrived()
        return work

    def _match(self) -> bool:
        """Starts the receives for which a message has arrived; returns true if there was one."""
        matched = False
        for tag, receives in list(self._unmatched.items()):
            while receives:
                try:
                    if not receives[0].stopped_waiting.is_set():
                        if (source := self._world._find_sender(tag)) is None:
                            break
                        receives[0].receive(self._world, source, tag)
                        matched = True
                except RuntimeError as error:
                    receives[0].withdraw(error)
                receives.popleft()
            else:
                del self._unmatched[tag]
        return matched

    def _keep_matching(self) -> None:
        """On a thread, because a large send goes on only once its receive has started."""
        pause = _MIN_PAUSE
        while True:
            time.sleep(pause)
            with self._starting:
                pause = _MIN_PAUSE if self._match() else min(2 * pause, _MAX_PAUSE)
                if not self._unmatched:
                    self._matcher = None
                    return

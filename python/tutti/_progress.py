from __future__ import annotations

import sys
import time


class ProgressLine:
    """Shows on standard error how far a long study is, as the command does."""

    def __init__(self) -> None:
        self._redraws = sys.stderr is not None and (
            sys.stderr.isatty() or "ipykernel" in sys.modules)
        self._start = time.monotonic()
        self._due = self._start + 2
        self._width = 0

    def __call__(self, task: str, finished: int, total: int, share: float) -> None:
        now = time.monotonic()
        if now < self._due or finished == total:
            return
        self._due = now + (0.25 if self._redraws else 5)
        line = f"tutti: {task}: {share:.0%}, {finished} of {total}, {now - self._start:.0f} s"
        if self._redraws:
            print(line.ljust(self._width), end="\r", file=sys.stderr, flush=True)
            self._width = len(line)
        else:
            print(line, file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self._width:
            print(" " * self._width, end="\r", file=sys.stderr, flush=True)

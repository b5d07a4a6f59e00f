"""What a process group has besides its operations: its start, names, settings and end."""
from __future__ import annotations

import math
import multiprocessing.util
import sys
import threading
import time
from datetime import timedelta
from typing import Any, Sequence

import torch
import torch.distributed as dist

from ..communicator import Communicator
from ..errors import InputError
from .collectives import Collectives
from .meeting import connect_through
from .messages import Messages

#: How long a closing group waits for calls that the other ranks may never match.
_GRACE_SECONDS = 2


class GroupLifecycle(dist.ProcessGroup):
    supports_coalescing = supports_splitting = False

    def __init__(self, store: Any, rank: int, size: int, timeout: timedelta) -> None:
        super().__init__(rank, size)
        self._store = store
        self._timeout = timeout.total_seconds()
        self._name = ""
        self._description = ""
        self._operations = 0
        self._world = connect_through(store, rank, size, timeout)
        # Autograd's threads and futures' callbacks start calls too.
        starting = threading.RLock()
        self._collectives = Collectives(starting)
        self._messages = Messages(self._world, starting)
        # Unlike atexit, this also runs in a child of multiprocessing.
        self._close = multiprocessing.util.Finalize(
            self, _close, (self._world, self._collectives, self._messages), exitpriority=0)

    def shutdown(self) -> None:
        self._close()

    def abort(self) -> None:
        if self._close.still_active():
            self._world._fail("the process group was aborted")
        self._close()

    def split_group(self, ranks: Sequence[int], timeout: timedelta | None = None, opts: Any = None,
                    group_name: str | None = None, group_desc: str | None = None,
                    device_types: Any = None) -> GroupLifecycle | None:
        if self._world.rank not in ranks:
            return None
        name = group_name or f"{self._name}:split:{list(ranks)}"
        return self._derive(dist.PrefixStore(f"{name}/{list(ranks)}/", self._store),
                            list(ranks).index(self._world.rank), len(ranks), timeout, name,
                            group_desc or f"{self._description}:split")

    def merge_remote_group(self, store: Any, size: int, timeout: timedelta = timedelta(minutes=30),
                           group_name: str | None = None,
                           group_desc: str | None = None) -> GroupLifecycle:
        """Ranks are numbered in the order in which they arrive."""
        rank = store.add("tutti/merged", 1) - 1
        return self._derive(store, rank, size, timeout, group_name or f"{self._name}:merge",
                            group_desc or f"{self._description}:merge")

    def set_timeout(self, timeout: timedelta) -> None:
        self._timeout = timeout.total_seconds()

    def get_group_store(self) -> Any:
        return self._store

    def getBackendName(self) -> str:
        return "tutti"

    def getGroupName(self) -> str:
        return self._name

    def setGroupName(self, name: str) -> None:
        self._name = name

    def getGroupDesc(self) -> str:
        return self._description

    def setGroupDesc(self, description: str) -> None:
        self._description = description

    def _get_backend(self, device: Any) -> GroupLifecycle:
        if torch.device(device).type != "cpu":
            raise InputError(f"tutti works in host memory, and has no backend for {device}")
        return self

    def _set_sequence_number_for_group(self) -> None:
        """Every rank counts from zero, so there is nothing to agree on."""

    def _get_sequence_number_for_group(self) -> int:
        return self._operations

    _set_default_timeout = set_timeout
    _set_group_name = setGroupName
    _set_group_desc = setGroupDesc
    group_name = property(getGroupName)
    group_desc = property(getGroupDesc)
    _device_types = property(lambda self: [torch.device("cpu")])

    def _derive(self, store: Any, rank: int, size: int, timeout: timedelta | None, name: str,
                description: str) -> GroupLifecycle:
        group = type(self)(store, rank, size, timeout or timedelta(seconds=self._timeout))
        group._name, group._description = name, description
        return group


def _close(world: Communicator, collectives: Collectives, messages: Messages) -> None:
    if collectives.finisher.is_own_thread():  # it cannot wait for itself
        threading.Thread(target=_close, args=(world, collectives, messages), daemon=False).start()
        return
    # The other ranks need this one's part of the collectives that it has started.
    collectives.close(time.monotonic() + _GRACE_SECONDS if _is_failing() else math.inf)
    messages.close(time.monotonic() + _GRACE_SECONDS)
    world.close()


def _is_failing() -> bool:
    """Whether an exception is ending the program, which may have skipped what a call needs."""
    error = sys.exc_info()[1] or getattr(sys, "last_value", None)
    return bool(error.code) if isinstance(error, SystemExit) else error is not None

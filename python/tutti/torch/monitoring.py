"""monitored_barrier, in which rank 0 names the ranks that do not arrive.

The errors are worded as Gloo's, because programs search them for the rank.
"""
from __future__ import annotations

import functools
import time
from datetime import timedelta
from typing import Any

import torch
import torch.distributed as dist

from ..errors import CommunicationError
from .messages import Messages

_TAG = 2**31 - 1


def check_in(messages: Messages, rank: int, timeout: float) -> None:
    """The part of every rank but 0. It waits for the group's timeout, so rank 0 fails first."""
    try:
        messages.send(torch.empty(0), 0, _TAG, timeout).wait()
        messages.recv(torch.empty(0), 0, _TAG, timeout).wait()
    except CommunicationError as error:
        raise CommunicationError(
            f"Rank {rank} successfully reached monitoredBarrier, but received errors while waiting "
            f"for send/recv from rank 0. Please check rank 0 logs for faulty rank. ({error})"
        ) from None


def monitor(messages: Messages, size: int, timeout: float, names_all: bool) -> None:
    """Rank 0's part. If a rank does not arrive in time, the group fails."""
    deadline = time.monotonic() + timeout
    arrivals = [messages.recv_from_any(torch.empty(0), _TAG, timeout) for _ in range(1, size)]
    for arrival in arrivals:
        arrival.deliver(deadline)
    missing = sorted(set(range(1, size)) - {arrival.source for arrival in arrivals})
    if not missing:
        for release in [messages.send(torch.empty(0), to, _TAG, timeout) for to in range(1, size)]:
            release.wait()
        return
    if timeout <= 0:
        problem = "Rank 0 timed out in monitoredBarrier after 0 ms"
    else:
        who = f"Ranks {', '.join(map(str, missing))}" if names_all else f"Rank {missing[0]}"
        problem = f"[Rank 0]: {who} failed to pass monitoredBarrier in {timeout * 1000:.0f} ms"
    messages.fail(problem)
    raise CommunicationError(problem) from arrivals[-1].exception()


def extend_monitored_barrier(group_type: type) -> None:
    """PyTorch's function refuses every backend but Gloo before it calls the group's method."""
    original = dist.monitored_barrier

    @functools.wraps(original)
    def monitored_barrier(group: Any = None, timeout: timedelta | float | None = None,
                          wait_all_ranks: bool = False) -> Any:
        chosen: Any = dist.group.WORLD if group is None else group
        if isinstance(chosen, group_type):
            return getattr(chosen, "monitored_barrier")(timeout, wait_all_ranks)
        return original(group, timeout, wait_all_ranks)

    dist.monitored_barrier = dist.distributed_c10d.monitored_barrier = monitored_barrier

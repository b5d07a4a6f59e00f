"""One of three ranks under torchrun: torch_work_ranks.py SCRIPT... When operations start and end.

Most scripts run on Gloo too, which shows that they expect what PyTorch promises. A barrier on a
third group holds a rank back, so that no script depends on timing.
"""
import functools
import gc
import json
import os
import time
import weakref
from datetime import timedelta

import pytest
import torch
import torch.distributed as dist

from torch_job import assert_same, data_of, gloo, last, rank, run, size
from tutti.torch import ProcessGroupTutti

line_up = functools.partial(dist.barrier, dist.new_group(backend="gloo"))


def on_both(script):
    return lambda: [script(group) for group in (gloo, dist.group.WORLD)]


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def start_before_the_last_rank(start):
    """No rank's collective can be done when `start` returns on the other ranks."""
    if rank == last:
        line_up()
    started = start()
    if rank != last:
        line_up()
    return started


@on_both
def barrier(group):
    parts, large = [torch.zeros(2) for _ in range(size)], torch.ones(1_000_000)
    dist.all_reduce(large, group=group, async_op=True)
    dist.all_gather(parts, data_of(rank, 2), group, async_op=True)
    dist.barrier(group)
    assert_same((parts, large.min().item()), ([data_of(who, 2) for who in range(size)], 3.0))
    # Results also land with no later call at all.
    dist.all_gather(parts, data_of(rank + size, 2), group, async_op=True)
    eventually(lambda: torch.equal(parts[last], data_of(last + size, 2)))
    # A barrier does not wait for messages.
    incoming = dist.irecv(received := torch.zeros(1), (rank - 1) % size, group)
    dist.barrier(group)
    dist.send(torch.ones(1), (rank + 1) % size, group)
    assert incoming.wait() and received == 1


@on_both
def no_call_blocks(group):
    many = [torch.tensor([float(number)]) for number in range(150)]
    sparse = torch.eye(size)[rank].to_sparse()
    works = start_before_the_last_rank(lambda: [
        *[group.allreduce([each]) for each in many[:50]], group.allreduce([sparse]),
        group.allreduce_coalesced(many[50:100]), group.barrier(),
        *[group.allreduce([each]) for each in many[100:]]])
    for work in reversed(works):
        work.wait()
    assert_same((torch.cat(many), sparse.to_dense()), (size * torch.arange(150.0), torch.ones(3)))


@on_both
def short_waits(group):
    def start():
        work = dist.all_reduce(total, group=group, async_op=True)
        if rank != last:
            with pytest.raises(RuntimeError, match="timed out"):
                work.wait(timedelta(milliseconds=20))
            assert not work.is_completed()
        return work

    total = torch.ones(1)
    assert start_before_the_last_rank(start).wait() and total == size
    hasty = dist.new_group(backend=dist.get_backend(group), timeout=timedelta(seconds=2))
    if rank == 0:
        work = dist.barrier(hasty, async_op=True)
        for waited in work.get_future(), work:
            with pytest.raises(RuntimeError, match=" (Timed out|timeout) "):
                waited.wait()
        assert work.is_completed()
    line_up()
    dist.destroy_process_group(hasty)


@on_both
def futures(group):
    for asks_first in [False, True] * 20:
        work = dist.all_reduce(torch.ones(4), group=group, async_op=True)
        chained = work.get_future().then(lambda done: done.value()[0] + 1) if asks_first else None
        work.wait()
        assert work.get_future().done()
        assert_same(work.get_future().value(), [torch.full([4], 3.0)])
        assert chained is None or chained.done()


@on_both
def callbacks(group):
    def start():
        first, second = (group.allreduce([torch.ones(1)]).get_future() for _ in range(2))
        return first.then(lambda done: done.value()[0] + second.wait()[0])

    assert start_before_the_last_rank(start).wait() == 2 * size


@on_both
def any_source(group):
    slots = torch.zeros(2 * 20, 2, dtype=torch.int64)
    receives = [dist.irecv(slot, group=group) for slot in slots] if rank == 0 else []
    line_up()
    for number in range(20 if rank != 0 else 0):
        dist.send(torch.tensor([rank, number]), 0, group)
    for receive, slot in zip(receives, slots):
        assert receive.wait() and receive._source_rank() == slot[0]
    for sender in (1, 2) if rank == 0 else ():
        assert slots[slots[:, 0] == sender, 1].tolist() == list(range(20))


def modes():
    with torch.inference_mode():
        parts, sparse = [torch.zeros(2) for _ in range(size)], torch.ones(2).to_sparse()
        dist.all_gather(parts, data_of(rank, 2), async_op=True).get_future().wait()
        dist.all_reduce(sparse, async_op=True).get_future().wait()
    assert_same(parts, [data_of(who, 2) for who in range(size)])
    assert sparse.to_dense().tolist() == [size, size]
    for group in gloo, None:  # autograd does not notice a collective's writes
        weights = torch.ones(3, 2).t().requires_grad_()
        loss = weights.square().sum()
        dist.all_reduce(weights, group=group)
        loss.backward()
        assert_same(weights.grad, torch.full([2, 3], 2.0 * size))


def profiler():
    def events_of(group):
        with torch.profiler.profile(record_shapes=True) as profile:
            dist.all_reduce(torch.ones(2, 3), group=group)
            dist.broadcast(torch.ones(4), 0, group, async_op=True).wait()
            dist.all_gather(list(torch.ones(size, 5)), torch.ones(5), group)
            outgoing = dist.isend(torch.ones(6), (rank + 1) % size, group)
            dist.recv(torch.ones(6), (rank - 1) % size, group)
            outgoing.wait()
        prefix = f"{dist.get_backend(group)}:"
        return sorted((event.name.removeprefix(prefix), event.input_shapes, event.is_async)
                      for event in profile.events() if event.name.startswith(prefix))

    ours = events_of(None)
    assert ours == events_of(gloo) and len(ours) == 5


@on_both
def monitored_barrier(group):
    dist.monitored_barrier(group)
    dist.monitored_barrier(group, timedelta(minutes=1), wait_all_ranks=True)
    doomed = dist.new_group(backend=dist.get_backend(group))
    if rank != 1:
        expected = "Rank 1 failed to pass" if rank == 0 else "Rank 2 successfully reached"
        with pytest.raises(RuntimeError, match=expected):
            dist.monitored_barrier(doomed, timedelta(seconds=1))
    line_up()
    dist.destroy_process_group(doomed)


def closing():
    # A rank leaves with receives that nobody matches, and the others go on.
    group = dist.new_group()
    if rank == 0:
        dist.irecv(torch.zeros(1), 1, group)
        dist.irecv(torch.zeros(1), group=group)
        dist.destroy_process_group(group)
        del group
    line_up()
    if rank != 0:
        outgoing = dist.isend(torch.tensor([rank]), 3 - rank, group)
        dist.recv(received := torch.tensor([0]), 3 - rank, group)
        assert outgoing.wait() and received == 3 - rank
    # A rank that leaves first does its part of a collective, however late the others are.
    group = dist.new_group()
    time.sleep(0 if rank == 0 else 3)
    dist.all_reduce(total := torch.ones(100_000), group=group, async_op=rank == 0)
    dist.destroy_process_group(group)
    del group
    assert (total == size).all()


def leaks():
    def use_groups(count):
        for _ in range(count):
            group = dist.new_group()
            group.allreduce(torch.ones(1)).get_future().wait()
            dist.destroy_process_group(group)

    def resources():
        gc.collect()
        return len(os.listdir("/proc/self/fd")) + len(os.listdir("/proc/self/task"))

    use_groups(2)
    before = resources()
    use_groups(20)
    eventually(lambda: resources() < before + 20)
    tensors = [torch.ones(2) for _ in range(10)]
    for tensor in tensors:
        dist.all_reduce(tensor, async_op=True)
    dist.barrier()
    references = [weakref.ref(tensor) for tensor in tensors]
    del tensor, tensors
    # The thread that finishes work may still be in the midst of one that the barrier has finished.
    eventually(lambda: all(reference() is None for reference in references))


def restart():
    """A store keeps the keys of earlier attempts, which may have died at any point."""
    store, timeout = dist.FileStore("store"), timedelta(minutes=1)
    for attempt, late in enumerate([0, 1, 0, last]):
        if rank == late and attempt >= 2:
            store.set(f"tutti/rank/{last}", json.dumps(["died while it waited", None]))
        line_up()
        time.sleep(0.2 if rank == late else 0)
        group = ProcessGroupTutti(store, rank, size, timeout)
        group.allreduce(total := torch.ones(1)).wait()
        assert total == size
        group.shutdown()
        line_up()


run(globals())

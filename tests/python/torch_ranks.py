"""One rank under torchrun: torch_ranks.py SCRIPT... Gloo, in the same processes, is the peer."""
import os
import signal
import sys
import time
from datetime import timedelta

import pytest
import torch
import torch.distributed as dist
from torch.distributed import ReduceOp
from torch.nn.parallel import DistributedDataParallel

import tutti.torch

dist.init_process_group("tutti")
rank, size = dist.get_rank(), dist.get_world_size()
gloo = dist.new_group(backend="gloo")
last = size - 1


def data_of(who, *shape, dtype=torch.float32):
    return torch.randint(1, 5, shape, generator=torch.Generator().manual_seed(who)).to(dtype)


def assert_same(ours, theirs):
    torch.testing.assert_close(ours, theirs, rtol=0, atol=0)


def like_gloo(case):
    for async_op in False, True:
        def issue(collective, *arguments, **keywords):
            work = collective(*arguments, group=group, async_op=async_op, **keywords)
            assert not async_op or work.wait()

        results = []
        for group in None, gloo:
            results.append(case(issue))
        assert_same(*results)


def collectives():
    def in_place(collective, make, **keywords):
        def case(issue):
            data = make()
            issue(collective, data, **keywords)
            return data if keywords.get("dst", rank) == rank else []

        like_gloo(case)

    for op in ReduceOp.SUM, ReduceOp.PRODUCT, ReduceOp.MIN, ReduceOp.MAX:
        for dtype in torch.float16, torch.float32, torch.float64, torch.uint8, torch.int64:
            in_place(dist.all_reduce, lambda: data_of(rank, 3, 5, dtype=dtype), op=op)
    for op in ReduceOp.BAND, ReduceOp.BOR, ReduceOp.BXOR:
        in_place(dist.all_reduce, lambda: data_of(rank, 9, dtype=torch.int32), op=op)
    for make in (lambda: data_of(rank, 300_000), lambda: data_of(rank, 3, 5).t(),
                 lambda: data_of(rank, 0), lambda: data_of(rank), lambda: data_of(rank, 3) * 1j):
        in_place(dist.all_reduce, make)
    in_place(dist.all_reduce_coalesced, lambda: [data_of(rank, 3), data_of(rank, 2, 2)])
    in_place(dist.broadcast, lambda: data_of(rank, 4, 3).t(), src=last)
    in_place(dist.reduce, lambda: data_of(rank, 7), dst=last)

    def lists(issue):
        gathered, at_root = ([torch.zeros(2, 3) for _ in range(size)] for _ in range(2))
        own = torch.zeros(2, 3)
        issue(dist.all_gather, gathered, data_of(rank, 2, 3))
        issue(dist.gather, data_of(rank, 2, 3), at_root if rank == last else None, dst=last)
        issue(dist.scatter, own, [data_of(to, 2, 3) for to in range(size)] if rank == 0 else None)
        coalesced = [[torch.zeros(2), torch.zeros(3)] for _ in range(size)]
        issue(dist.all_gather_coalesced, coalesced, [data_of(rank, 2), data_of(rank, 3)])
        even, uneven = torch.zeros(size, 2), torch.zeros(size * (rank + 1), 2)
        issue(dist.all_to_all_single, even, data_of(rank, size, 2))
        rows = list(range(1, size + 1))
        issue(dist.all_to_all_single, uneven, data_of(rank, sum(rows), 2), [rank + 1] * size, rows)
        sparse = (data_of(rank, 4, 4) * (data_of(rank + 9, 4, 4) > 3)).to_sparse()
        issue(dist.all_reduce, sparse)
        issue(dist.barrier)
        return gathered, at_root, own, coalesced, even, uneven, sparse.to_dense()

    like_gloo(lists)
    objects = [None] * size
    dist.all_gather_object(objects, {"rank": rank})
    assert objects == [{"rank": who} for who in range(size)]
    dist.broadcast_object_list(objects := [rank, "x" * rank], src=last)
    assert objects == [last, "x" * last]


def beyond_gloo():
    """What some versions of Gloo lack, against its all_gather."""
    mine = data_of(rank, size, 4)
    parts = [torch.zeros(size, 4) for _ in range(size)]
    dist.all_gather(parts, mine, group=gloo)
    everyones = torch.stack(parts)
    whole = torch.zeros(size * size, 4)
    whole[rank * size:(rank + 1) * size] = mine
    dist.all_gather_into_tensor(whole, whole[rank * size:(rank + 1) * size])
    assert_same(whole, torch.cat(parts))
    own = torch.zeros(1, 4)
    dist.reduce_scatter_tensor(own, mine)
    assert_same(own[0], everyones.sum(0)[rank])
    dist.reduce_scatter(own[0], list(mine), op=ReduceOp.MAX)
    assert_same(own[0], everyones.amax(0)[rank])
    received = [torch.zeros(4) for _ in range(size)]
    dist.all_to_all(received, list(mine))
    assert_same(torch.stack(received), everyones[:, rank])
    dist.all_reduce(mean := mine.clone(), op=ReduceOp.AVG)
    torch.testing.assert_close(mean, everyones.mean(0))
    dist.all_reduce(short := mine.bfloat16())
    assert_same(short, everyones.sum(0).bfloat16())
    dist.all_reduce(flags := mine > 3)
    assert_same(flags, (everyones > 3).any(0))
    spaced = mine.clone()
    dist.all_reduce(spaced[:, ::2])
    assert_same((spaced[:, ::2], spaced[:, 1::2]), (everyones.sum(0)[:, ::2], mine[:, 1::2]))


def messages():
    after, before = (rank + 1) % size, (rank - 1) % size
    for group in None, gloo:
        received = torch.zeros(200_000)
        for work in dist.batch_isend_irecv([
                dist.P2POp(dist.isend, data_of(rank, 200_000), after, group),
                dist.P2POp(dist.irecv, received, before, group)]):
            work.wait()
        assert_same(received, data_of(before, 200_000))
        if rank != 0:
            dist.send(data_of(rank, 200_000), 0, group, tag=5)
        senders = set()
        while rank == 0 and len(senders) < size - 1:
            senders.add(sender := dist.recv(received, group=group, tag=5))
            assert_same(received, data_of(sender, 200_000))
    # The user drops the handle, and the result lands all the same.
    dist.all_reduce(ones := torch.ones(3), async_op=True)
    dist.all_reduce(torch.ones(1), async_op=True).get_future().then(
        lambda _: dist.all_reduce(ones, async_op=True).get_future().wait()).wait()
    assert_same(ones, torch.full([3], float(size * size)))


def groups():
    ends = dist.new_group([0, last])
    if rank in (0, last):
        dist.all_reduce(data := torch.tensor([rank + 1.0]), group=ends)
        assert data == last + 2
        dist.broadcast(data := torch.tensor([rank]), last, group=ends)
        assert data == last
        dist.destroy_process_group(ends)
    hasty = dist.new_group(timeout=timedelta(seconds=0.3))
    with pytest.raises(RuntimeError, match="timed out|cancelled"):
        dist.recv(torch.zeros(1), (rank + 1) % size, group=hasty)
    dist.barrier()


def make_model():
    torch.manual_seed(0)
    return torch.nn.Sequential(torch.nn.Linear(40, 300), torch.nn.Tanh(), torch.nn.Linear(300, 300),
                               torch.nn.Tanh(), torch.nn.Linear(300, 1))


def train(model, owners):
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)
    for step in range(6):
        inputs = torch.cat([data_of(10 * step + who, 8, 40) / 3 for who in owners])
        optimizer.zero_grad()
        (model(inputs) - inputs.mean(1, keepdim=True)).square().mean().backward()
        optimizer.step()
    return list(model.parameters())


def ddp():
    ours, theirs = (train(DistributedDataParallel(make_model(), process_group=group,
                                                  bucket_cap_mb=0.1), [rank])
                    for group in (None, gloo))
    (assert_same if size == 2 else torch.testing.assert_close)(ours, theirs)
    assert not torch.equal(ours[0], make_model()[0].weight)


def fsdp():
    from torch.distributed.device_mesh import init_device_mesh
    from torch.distributed.fsdp import fully_shard

    model = make_model()
    mesh = init_device_mesh("cpu", (size,))
    for module in model[0], model[2], model:
        fully_shard(module, mesh=mesh)
    torch.testing.assert_close([shard.full_tensor() for shard in train(model, [rank])],
                               train(make_model(), range(size)))


def without_a_backend():
    """Tensors are buffers for tutti's own calls too."""
    with tutti.connect() as world:
        world.allreduce(short := data_of(rank, 5, dtype=torch.bfloat16).requires_grad_())
        assert_same(short.float(), sum(data_of(who, 5) for who in range(size)))
        with pytest.raises(tutti.InputError, match="not contiguous"):
            world.allreduce(torch.ones(3, 3).t())


def killed():
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # torchrun's, once it has seen the death
    model = DistributedDataParallel(make_model())
    with pytest.raises(RuntimeError) as error:
        train(model, [rank])  # a survivor may still be here when the last rank dies
        if rank == last:
            with open("died", "w") as note:
                note.write(str(time.monotonic()))
            os.kill(os.getpid(), signal.SIGKILL)
        train(model, [rank])
    with open("died") as note, open(f"survivor{rank}", "w") as report:
        report.write(f"{time.monotonic() - float(note.read())} {error.value}")
    sys.exit(1)


for script in sys.argv[1:]:
    globals()[script]()
dist.destroy_process_group()
open(f"done{rank}", "w").close()

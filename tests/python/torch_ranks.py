"""One rank under torchrun: torch_ranks.py SCRIPT... Gloo, in the same processes, is the peer."""
import os
import signal
import sys
from datetime import timedelta

import pytest
import torch
import torch.distributed as dist
from torch.distributed import ReduceOp
from torch.nn.parallel import DistributedDataParallel

import tutti
from torch_job import assert_same, data_of, gloo, last, rank, run, size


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


def averages():
    for dtype, value in (torch.float16, 40_000), (torch.int8, 100), (torch.uint8, 200):
        dist.all_reduce(mean := torch.full([size], value, dtype=dtype), op=ReduceOp.AVG)
        assert mean.tolist() == [value] * size
        dist.reduce_scatter_tensor(own := mean.new_zeros(1), mean, op=ReduceOp.AVG)
        dist.reduce(mean, last, op=ReduceOp.AVG)
        assert own == value and mean.tolist() == [value] * size


def methods():
    """The group's own methods: their short forms, and several tensors for each rank."""
    def case(group):
        a, b, c, d, own = (data_of(rank + 10 * seed, 2) for seed in range(5))
        pair, copies = list(data_of(rank, 2, 3)), list(data_of(rank + 5, 2, 3))
        everyones, at_root = (list(torch.zeros(size, 2)) for _ in range(2))
        twice = [list(torch.zeros(2 * size, 3)) for _ in range(2)]
        swapped = torch.zeros(size)
        sparse = [(data_of(rank + seed, 4, 2) - 1).to_sparse(1) for seed in (0, 7)]
        from_second = dist.BroadcastOptions()
        from_second.rootRank, from_second.rootTensor = last, 1
        works = [
            group.allreduce(a), group.allreduce([b], ReduceOp.MAX), group.broadcast(c, root=last),
            group.allreduce(pair, op=ReduceOp.PRODUCT), group.broadcast(copies, from_second),
            group.allreduce(sparse), group.allgather(everyones, data_of(rank, 2)),
            group.allgather(twice, list(data_of(rank, 2, 3))),
            group.scatter([own], [list(data_of(0, size, 2))] if rank == 0 else []),
            group.alltoall_base(swapped, data_of(rank, size), [], []), group.barrier()]
        values = [work.get_future().wait() for work in works]
        group.reduce(d, last, ReduceOp.MIN).wait()
        group.gather([at_root] if rank == 0 else [], [data_of(rank, 2)]).wait()
        return (a, b, c, d if rank == last else [], own, pair, copies, everyones, at_root, twice,
                swapped, [each.to_dense() for each in sparse], values[:5], values[6:])

    ours = dist.group.WORLD
    assert_same(case(ours), case(gloo))
    parts, own = list(data_of(0, size, 2)), torch.zeros(2)
    ours.scatter(own, parts, last).wait()
    assert_same(own, parts[rank])
    ours.gather(gathered := list(torch.zeros(size, 2)), own, root=0).wait()
    assert rank != 0 or torch.equal(torch.stack(gathered), torch.stack(parts))
    ours.reduce_scatter(own, parts, ReduceOp.SUM).wait()
    assert_same(own, size * parts[rank])
    for attempt in (lambda: ours.allgather(parts[1:], own),
                    lambda: ours.scatter(own, [torch.ones(1), torch.ones(3), *parts[2:]], rank),
                    lambda: ours.broadcast(own.to_sparse(), 0)):
        with pytest.raises(tutti.InputError):
            attempt()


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
        # A receive's tensor may be longer than the message.
        for count in 3, 150_000:
            outgoing = dist.isend(torch.ones(count), after, group)
            dist.recv(received.zero_(), before, group)
            assert outgoing.wait() and received[:count].all() and not received[count:].any()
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


def uneven_inputs():
    def case(group, unused, divides_by_all):
        model = DistributedDataParallel(make_model(), process_group=group,
                                        find_unused_parameters=unused)
        with model.join(divide_by_initial_world_size=divides_by_all):
            for step in range(1 + 2 * rank):
                model.zero_grad()
                model(data_of(step, 2, 40)).sum().backward()
                gradient = model.module[4].bias.grad.clone()
        return gradient

    for unused in False, True:
        for divides_by_all in False, True:
            assert_same(case(None, unused, divides_by_all), case(gloo, unused, divides_by_all))


def pytorch_2():
    import torch.distributed._functional_collectives as functional
    import torch.distributed.checkpoint as checkpoint

    total = sum(data_of(who, 3) for who in range(size))
    dist.all_reduce(lazy := functional.all_reduce(data_of(rank, 3), "sum", dist.group.WORLD))
    assert_same(lazy + 0, size * total)
    checkpoint.async_save({"total": total}, checkpoint_id="saved").result()
    checkpoint.load(loaded := {"total": torch.zeros(3)}, checkpoint_id="saved")
    assert_same(loaded["total"], total)
    dist.group.WORLD.allreduce(halves := (data_of(rank, 3) * 1j).chalf()).wait()
    assert_same(halves.cfloat(), total * 1j)

    @torch.compile(backend="eager")
    def compiled(data):
        dist.broadcast(data := data + 1, last, async_op=True).wait()
        dist.all_reduce(data)
        return 2 * data

    assert_same(compiled(data_of(rank, 3)), 2 * size * (data_of(last, 3) + 1))
    if (ends := dist.group.WORLD.split_group([last, 0])) is not None:
        ends.broadcast(first := torch.tensor([rank]), 0, timeout=timedelta(minutes=1)).wait()
        assert first == last
    merged = dist.group.WORLD.merge_remote_group(dist.FileStore("merged"), size)
    merged.allgather(ranks := list(torch.zeros(size)), torch.tensor(float(merged.rank()))).wait()
    assert ranks == list(range(size))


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
            os.kill(os.getpid(), signal.SIGKILL)
        train(model, [rank])
    with open(f"survivor{rank}", "w") as report:
        report.write(str(error.value))
    sys.exit(1)


run(globals())

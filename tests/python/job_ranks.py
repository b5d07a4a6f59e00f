"""One rank of a job: job_ranks.py SCRIPT... Expected values come from NumPy on all ranks' data."""
import array
import collections
import ctypes
import os
import signal
import sys
import threading
import time

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tutti

world = tutti.connect()
rank, size = world.rank, world.size
after, before = (rank + 1) % size, (rank - 1) % size


def data_of(who, count, dtype=np.float64):
    return np.random.default_rng(who).integers(1, 5, count).astype(dtype)


def everyones(count, dtype=np.float64):
    return np.stack([data_of(who, count, dtype) for who in range(size)])


def call(name, blocks, *arguments, **keywords):
    pending = getattr(world, name if blocks else "i" + name)(*arguments, **keywords)
    assert (pending is None) == blocks
    if pending is not None:
        pending.wait()
        assert pending.test()


def types():
    for dtype in "i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 c8 c16".split():
        data = data_of(rank, 70_001, dtype) * (1 + 2j if dtype[0] == "c" else 1)
        expected = everyones(70_001, dtype).sum(0) * (1 + 2j if dtype[0] == "c" else 1)
        world.allreduce(data)
        assert_array_equal(data, expected)
    for op, function in [("max", np.max), ("min", np.min), ("product", np.prod),
                         ("average", np.mean)]:
        data = data_of(rank, 12).reshape(3, 4)
        world.allreduce(data, op=op, algorithm="ring")
        np.testing.assert_allclose(data.ravel(), function(everyones(12), axis=0))
    flags = np.arange(size + 1) == rank
    world.allreduce(flags, "logical_or")
    assert flags.tolist() == [True] * size + [False]
    for op in "bit_and", "min":
        world.exscan(flags := np.zeros(1, bool), op)
        assert flags.view("u1").tolist() == [int(rank == 0)]
    for buffer in array.array("i", [1, 2]), (ctypes.c_float * 2)(1, 2), bytearray([1, 2]):
        world.allreduce(buffer)
        assert list(buffer) == [size, 2 * size]
    for dtype in "M8[s]", ">f4", [("Oh", "i1"), ("b", "f8")]:
        data = data_of(rank, 5, dtype)
        world.broadcast(data, root=size - 1)
        assert_array_equal(data, data_of(size - 1, 5, dtype))


def averages():
    for dtype, value in ("f2", 40_000), ("i1", 100), ("u1", 200), ("f2", 2.0 ** -24):
        world.allreduce(data := np.full(5, value, dtype), "average")
        assert (data == value).all()


# Each pair has one size, so only a comparison of the types tells them apart.
LOOKALIKES = [("M8[D]", "M8[s]"), ("M8[s]", "m8[s]"), (">f4", ">i4"), ("S4", "U1"), ("?", "u1"),
              ("c8", "M8[s]"), ([("x", "f4"), ("y", "f4")], [("y", "f4"), ("x", "f4")]),
              ([("day", "M8[D]")], [("day", "M8[s]")])]


def moved_types():
    for one, other in LOOKALIKES:
        own, whole, wrong = np.zeros(1, one), np.zeros(size, one), np.zeros(size, other)
        for attempt in (lambda: world.allgather(own, wrong), lambda: world.gather(own, wrong),
                        lambda: world.scatter(wrong, own), lambda: world.ialltoall(whole, wrong)):
            with pytest.raises(tutti.InputError, match="differ in type"):
                attempt()
    # NumPy gives these buffers different formats, because only the shorter one is aligned.
    record = np.dtype([("value", "f8"), ("flag", "i1")])
    world.allgather(np.array([(rank, 1)], record), whole := np.zeros(size, record))
    assert whole.tolist() == [(who, 1) for who in range(size)]


def types_differ_between_ranks():
    for pair in LOOKALIKES:
        data = np.zeros(size, pair[rank % 2])
        for attempt in (lambda job: job.broadcast(data), lambda job: job.allgather(None, data),
                        lambda job: job.sendrecv(data, after, data, before)):
            with pytest.raises(tutti.CommunicationError, match="disagree.*type"):
                with tutti.connect() as job:
                    attempt(job)
                    job.barrier()  # a rank that only sent learns of it here


def collectives():
    root = size - 1
    all_data = everyones(2 * size)
    mine = all_data[rank].copy()
    mine.flags.writeable = False
    counts = list(range(size))
    own_block = slice(sum(counts[:rank]), sum(counts[:rank + 1]))
    for blocks in True, False:
        out = np.zeros(2 * size)
        for name, expected in [("allreduce", all_data.sum(0)), ("scan", all_data[:rank + 1].sum(0)),
                               ("exscan", all_data[:rank].sum(0))]:
            call(name, blocks, mine, out=out)
            assert_array_equal(out, expected)
        data = mine.copy()
        call("reduce", blocks, data, "max", root)
        assert_array_equal(data, all_data.max(0) if rank == root else mine)
        call("broadcast", blocks, mine if rank == root else out, root)
        assert_array_equal(out if rank != root else mine, all_data[root])
        call("alltoall", blocks, mine, out)
        assert_array_equal(out, all_data[:, 2 * rank:2 * rank + 2].ravel())
        whole = np.zeros((size, 2 * size))
        call("allgather", blocks, mine, whole)
        assert_array_equal(whole, all_data)
        call("barrier", blocks)

        uneven, own = np.arange(sum(counts), dtype=float), np.zeros(rank)
        call("reduce_scatter", blocks, uneven, own, counts=counts)
        assert_array_equal(own, size * uneven[own_block])
        call("scatter", blocks, uneven if rank == root else None, own, root, counts)
        assert_array_equal(own, uneven[own_block])
        gathered = np.zeros_like(uneven) if rank == root else None
        call("gather", blocks, own, gathered, root, counts)
        assert rank != root or (gathered == uneven).all()
        received = np.zeros(rank * size)
        call("alltoall", blocks, uneven, received, counts, [rank] * size)
        assert_array_equal(received, np.tile(uneven[own_block], size))


def messages():
    received = np.zeros(300_000)
    incoming = world.irecv(received, source=before, tag=4)
    with pytest.raises(TimeoutError):
        incoming.wait(timeout=0.01)
    world.barrier()
    world.send(data_of(rank, 300_000), to=after, tag=4)
    incoming.wait()
    assert_array_equal(received, data_of(before, 300_000))
    world.sendrecv(received, before, received, after)
    assert_array_equal(received, data_of(rank, 300_000))
    # The call keeps an array that nothing else does.
    outgoing = world.isend(data_of(rank, 300_000) + 1, after)
    np.zeros(300_000)
    world.recv(received, before)
    outgoing.wait()
    assert_array_equal(received, data_of(before, 300_000) + 1)
    with world.split(rank % 2, key=-rank) as half:
        assert half.allgather_object(rank) == list(range(size))[rank % 2::2][::-1]
    with pytest.raises(tutti.InputError, match="closed"):
        half.barrier()
    assert (world.split_by_host().size, world.split_across_hosts().size) == (size, 1)


def objects():
    ranks = list(range(size))
    assert world.allreduce_object([rank]) == ranks
    assert world.allreduce_object(str(rank), lambda a, b: f"{a},{b}") == ",".join(map(str, ranks))
    assert world.reduce_object(rank, "max", root=0) == (size - 1 if rank == 0 else None)
    # Equal keys meet although their types, pickles and hashes differ between ranks.
    own = collections.Counter({"all": 2, (float, int)[rank % 2](7): 1, ("a", 1): 1, None: 1,
                               f"only {rank}": 1})
    merged = world.allreduce_object(own)
    assert type(merged) is collections.Counter and own["all"] == 2
    assert merged == {"all": 2 * size, 7: size, ("a", 1): size, None: size,
                      **{f"only {who}": 1 for who in ranks}}
    assert world.allreduce_object({"a": {"b": rank}}, "max") == {"a": {"b": size - 1}}
    assert world.broadcast_object({"x": None} if rank == 0 else None) == {"x": None}
    assert world.gather_object("x" * rank) == (["x" * who for who in ranks] if rank == 0 else None)
    assert world.scatter_object(ranks if rank == 0 else None) == rank
    assert world.alltoall_object([(rank, to) for to in ranks]) == [(who, rank) for who in ranks]
    if rank == 0:
        world.send_object({1, 2}, size - 1)
    if rank == size - 1:
        assert world.recv_object(0) == {1, 2}


def refusals():
    data = np.ones((4, 4))
    for error, message, attempt in [
        (tutti.InputError, "not contiguous", lambda: world.allreduce(data[:, 1])),
        (tutti.InputError, "not contiguous", lambda: world.send(data.T, after)),
        (tutti.InputError, "read-only", lambda: world.allreduce(np.frombuffer(bytes(8)))),
        (tutti.InputError, "read-only", lambda: world.recv(b"abc", before)),
        (tutti.InputError, "_object", lambda: world.broadcast(np.array([None]))),
        (tutti.InputError, "differ in type", lambda: world.allreduce(data, out=data.astype("i8"))),
        (tutti.InputError, "holds 16", lambda: world.allreduce(data, out=np.ones(3))),
        (tutti.InputError, "byte order", lambda: world.allreduce(data.astype(">f8"))),
        (tutti.InputError, "booleans", lambda: world.allreduce(data > 0)),
        (tutti.InputError, "complex", lambda: world.allreduce(data + 1j, "max")),
        (tutti.InputError, "aligned", lambda: world.allreduce(np.ones(9, "u1")[1:].view("f8"))),
        (tutti.InputError, "did you mean 'max'", lambda: world.allreduce(data, "maxx")),
        (tutti.InputError, "root 99", lambda: world.broadcast(data, 99)),
        (TypeError, "_object", lambda: world.allreduce([1.0])),
        (TypeError, "None", lambda: world.allreduce(None)),
    ]:
        with pytest.raises(error, match=message):
            attempt()
    world.allreduce(data)
    assert (data == size).all()


def threads():
    def work(ranks, totals):
        for _ in range(20):
            totals.append(ranks.allreduce_object(1))

    totals = []
    workers = [threading.Thread(target=work, args=(world.split(0), totals)) for _ in range(2)]
    for worker in workers[::1 if rank % 2 else -1]:
        worker.start()
        time.sleep(0.05)
    for worker in workers:
        worker.join()
    assert totals == [size] * 40


def interruptions():
    def interrupted(action):
        threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
        with pytest.raises(KeyboardInterrupt):
            action()

    signal.signal(signal.SIGINT, signal.default_int_handler)
    value = np.zeros(1)
    if rank == 0:
        incoming = world.irecv(value, 1)
        interrupted(incoming.wait)
        world.barrier()
        incoming.wait()
        assert value == 1
        interrupted(lambda: world.recv(value, 1))
    else:
        world.barrier()
        world.send(value + 1, 0)
    with pytest.raises(tutti.CommunicationError, match="was cancelled"):
        world.recv(value, after, tag=1)
    print("cancelled", flush=True)


def exit_while_sending():
    global unfinished
    if rank == 0:
        unfinished = world.isend(data_of(0, 3_000_000), 1)
    else:
        time.sleep(3)  # longer than an exiting program waits after an exception
        world.recv(received := np.zeros(3_000_000), 0)
        assert_array_equal(received, data_of(0, 3_000_000))


def crash():
    global never_sent
    never_sent = world.irecv(np.zeros(1), after)
    raise LookupError("no data file")


for script in sys.argv[1:]:
    globals()[script]()
print("ok")

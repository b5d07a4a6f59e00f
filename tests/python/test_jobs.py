"""Real jobs, whose ranks are job_ranks.py."""
import sys

import pytest

from launching import COMMAND, HERE, assert_succeeded, execute, free_port, launch

RANKS = HERE / "job_ranks.py"


@pytest.mark.parametrize("ranks, transport, progress",
                         [(1, "auto", "call"), (2, "tcp", "call"), (3, "shm", "thread")])
def test_calls_give_what_numpy_does(ranks, transport, progress):
    job = launch(ranks, RANKS, "types", "averages", "moved_types", "collectives", "messages",
                 "objects", "refusals", TUTTI_TRANSPORT=transport, TUTTI_PROGRESS=progress)
    assert_succeeded(job)
    assert job.stdout.count("ok") == ranks


def test_ranks_that_move_different_types_get_an_error():
    assert_succeeded(launch(2, RANKS, "types_differ_between_ranks"))


def test_a_send_under_way_at_a_normal_exit_arrives():
    assert_succeeded(launch(2, RANKS, "exit_while_sending"))


CHILDREN = """
import multiprocessing, sys, numpy, tutti

def child(rank, root):
    global world  # so that nothing closes it
    world = tutti.connect(rank=rank, size=2, rendezvous=sys.argv[1])
    world.barrier()
    if rank != root:
        root_has_ended.wait()
    world.broadcast(data := numpy.full(100, rank), root)
    assert (data == root).all()

for root in 0, 1:
    root_has_ended = multiprocessing.Event()
    children = [multiprocessing.get_context("fork").Process(target=child, args=(rank, root))
                for rank in range(2)]
    for each in children:
        each.start()
    children[root].join()
    root_has_ended.set()
    children[1 - root].join()
    assert [each.exitcode for each in children] == [0, 0]
"""


@pytest.mark.parametrize("transport", ["shm", "tcp"])
def test_a_child_of_multiprocessing_need_not_close(transport):
    assert_succeeded(execute(sys.executable, "-c", CHILDREN, f"127.0.0.1:{free_port()}",
                             TUTTI_TRANSPORT=transport))


@pytest.mark.parametrize("rank", [0, 1])
def test_ctrl_c_interrupts_connect(rank):
    job = execute(sys.executable, "-c", f"""
import os, signal, threading, tutti
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    tutti.connect(rank={rank}, size=2, rendezvous="127.0.0.1:{free_port()}", timeout=10_000)
except KeyboardInterrupt:
    print("interrupted")""")
    assert (job.returncode, job.stdout) == (0, "interrupted\n"), job.stderr


def test_threads_use_communicators_of_their_own():
    assert_succeeded(launch(2, RANKS, "threads", TUTTI_PROGRESS="thread"))


@pytest.mark.parametrize("progress", ["call", "thread"])
def test_ctrl_c_interrupts_a_wait_and_cancels_a_blocking_call(progress):
    job = launch(2, RANKS, "interruptions", TUTTI_PROGRESS=progress)
    assert job.stdout.count("cancelled") == 2, job.stderr


def test_a_call_under_way_does_not_keep_a_failed_program_alive():
    job = launch(2, RANKS, "crash", TUTTI_TIMEOUT="10000s")
    assert job.returncode == 1 and "LookupError: no data file" in job.stderr


SURVIVOR = """
import os, numpy, tutti
world = tutti.connect()
first = world.rank
if first == 1:
    os.kill(os.getpid(), 9)
try:
    while True:
        world.barrier()
except tutti.CommunicationError as error:
    lost = error.lost_ranks
world = world.shrink()
world.allreduce(total := numpy.array([10 ** first]))
print(lost, world.rank, total[0])
"""


def test_survivors_of_a_killed_rank_go_on():
    job = execute(COMMAND, "launch", "-n", 3, "--min-ranks", 2, "--", sys.executable, "-c",
                  SURVIVOR)
    assert_succeeded(job)
    assert sorted(job.stdout.splitlines()) == ["[0] [1] 0 101", "[2] [1] 1 101"]

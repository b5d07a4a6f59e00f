"""Real jobs, whose ranks are job_ranks.py."""
import pytest

from launching import HERE, assert_succeeded, launch

RANKS = HERE / "job_ranks.py"


@pytest.mark.parametrize("ranks, transport, progress",
                         [(1, "auto", "call"), (2, "tcp", "call"), (3, "shm", "thread")])
def test_calls_give_what_numpy_does(ranks, transport, progress):
    job = launch(ranks, RANKS, "types", "collectives", "messages", "objects", "refusals",
                 TUTTI_TRANSPORT=transport, TUTTI_PROGRESS=progress)
    assert_succeeded(job)
    assert job.stdout.count("ok") == ranks


def test_threads_use_communicators_of_their_own():
    assert_succeeded(launch(2, RANKS, "threads", TUTTI_PROGRESS="thread"))


@pytest.mark.parametrize("progress", ["call", "thread"])
def test_ctrl_c_interrupts_a_wait_and_cancels_a_blocking_call(progress):
    job = launch(2, RANKS, "interruptions", TUTTI_PROGRESS=progress)
    assert job.stdout.count("cancelled") == 2, job.stderr


def test_a_call_under_way_does_not_keep_a_failed_program_alive():
    job = launch(2, RANKS, "crash", TUTTI_TIMEOUT="10000s")
    assert job.returncode == 1 and "LookupError: no data file" in job.stderr

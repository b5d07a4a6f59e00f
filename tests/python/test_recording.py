"""Recordings of jobs in Python and PyTorch, and their profiles and replays."""
import sys
from pathlib import Path

import pytest

import tutti
from launching import COMMAND, assert_succeeded, execute, needs_torch

MODULE = Path(COMMAND).resolve().parents[1] / "lib" / "libtutti-otf2.so"
pytestmark = pytest.mark.skipif(not MODULE.exists(), reason="OTF2 is not built")

ARRAYS = """
import time, numpy, tutti
world = tutti.connect()
time.sleep(0.3 * world.rank)
world.allreduce(numpy.ones(1000))
"""

TENSORS = """
import os, sys, time, torch, torch.distributed as dist, tutti.torch
rank = int(os.environ["TUTTI_RANK"])
dist.init_process_group("tutti", init_method=f"file://{sys.argv[1]}", rank=rank, world_size=2)
group = dist.new_group([0, 1])
time.sleep(0.3 * rank)
dist.all_reduce(torch.ones(2000), group=group)
"""


@pytest.mark.parametrize("program", [ARRAYS, pytest.param(TENSORS, marks=needs_torch)],
                         ids=["arrays", "tensors"])
def test_a_late_rank_is_named_and_the_job_replays(program, tmp_path):
    job = tmp_path / "job"
    assert_succeeded(execute(COMMAND, "launch", "-n", 2, "--record", job, "--", sys.executable,
                             "-c", program, tmp_path / "store"))
    row, = (row for row in tutti.profile(job).rows if row["call"] == "allreduce")
    assert (row["calls"], row["bytes"], row["latest_rank"]) == (1, 8000, 1)
    assert row["waiting_seconds"] > 0.1
    cluster = "switch:hosts=2,bandwidth=8kB/s,latency=0s,efficiency=1,host=ideal"
    replayed, = tutti.replay(job, cluster, compute_scale=0).rows
    assert replayed["seconds"] == pytest.approx(1, rel=0.05)

"""The torch.distributed backend under torchrun, whose ranks are torch_*ranks.py."""
import importlib.metadata
import re
import sys

import pytest

from launching import HERE, assert_succeeded, execute, needs_torch, torchrun

pytestmark = needs_torch
RANKS = HERE / "torch_ranks.py"


def run_all(ranks, folder, *scripts, program=RANKS, **variables):
    assert_succeeded(torchrun(ranks, program, *scripts, cwd=folder, **variables))
    assert len(list(folder.glob("done*"))) == ranks


@pytest.mark.parametrize("ranks, transport", [(2, "auto"), (3, "tcp")])
def test_calls_and_training_agree_with_gloo(ranks, transport, tmp_path):
    run_all(ranks, tmp_path, "collectives", "beyond_gloo", "averages", "methods", "messages",
            "groups", "ddp", "uneven_inputs", "without_a_backend", TUTTI_TRANSPORT=transport)


def test_work_behaves_as_gloos_does(tmp_path):
    run_all(3, tmp_path, "barrier", "no_call_blocks", "short_waits", "futures", "callbacks",
            "any_source", "modes", "profiler", "monitored_barrier", "closing", "leaks", "restart",
            program=HERE / "torch_work_ranks.py")


TWO_HOSTS = """
    set -e; PATH=$PATH:/usr/sbin; mount -t tmpfs none /run
    for host in 0 1; do ip netns add h$host; ip -n h$host link set lo up; done
    ip link add cable netns h0 type veth peer cable netns h1
    for host in 0 1; do
      ip -n h$host address add 10.1.0.$((host + 1))/24 dev cable; ip -n h$host link set cable up
    done
    for host in 0 1; do RANK=$host nsenter --net=/run/netns/h$host "$@" & ranks+=" $!"; done
    for rank in $ranks; do wait $rank; done"""


def test_ranks_on_two_hosts_meet_through_the_store(tmp_path):
    def on_two_hosts(*words):
        return execute("unshare", "-Urnm", "bash", "-c", TWO_HOSTS, "bash", *words, cwd=tmp_path,
                       WORLD_SIZE="2", MASTER_ADDR="10.1.0.1", MASTER_PORT="5000",
                       GLOO_SOCKET_IFNAME="cable", TUTTI_LOG="info")

    if (trial := on_two_hosts("true")).returncode != 0:
        pytest.skip(f"network namespaces cannot be made: {trial.stderr}")
    job = on_two_hosts(sys.executable, RANKS, "messages", "groups")
    assert_succeeded(job)
    assert "by tcp" in job.stderr and "by shm" not in job.stderr


def test_fsdp2_and_what_else_pytorch_2_adds(tmp_path):
    if importlib.metadata.version("torch").startswith("1."):
        pytest.skip("this needs PyTorch 2")
    run_all(3, tmp_path, "fsdp", "pytorch_2")


def test_a_killed_rank_is_named(tmp_path):
    job = torchrun(3, RANKS, "killed", cwd=tmp_path)
    reports = [path.read_text() for path in tmp_path.glob("survivor*")]
    assert len(reports) == 2, job.stderr
    for report in reports:
        assert re.search("rank 2 on .* was lost", report)

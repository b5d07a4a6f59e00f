"""The torch.distributed backend under torchrun, whose ranks are torch_ranks.py."""
import importlib.metadata
import re

import pytest

from launching import HERE, assert_succeeded, needs_torch, torchrun

pytestmark = needs_torch
RANKS = HERE / "torch_ranks.py"


def run_all(ranks, folder, *scripts, **variables):
    assert_succeeded(torchrun(ranks, RANKS, *scripts, cwd=folder, **variables))
    assert len(list(folder.glob("done*"))) == ranks


@pytest.mark.parametrize("ranks, transport", [(2, "auto"), (3, "tcp")])
def test_calls_and_training_agree_with_gloo(ranks, transport, tmp_path):
    run_all(ranks, tmp_path, "collectives", "beyond_gloo", "messages", "groups", "ddp",
            "without_a_backend", TUTTI_TRANSPORT=transport)


def test_fsdp2_trains_as_one_process_does(tmp_path):
    if importlib.metadata.version("torch").startswith("1."):
        pytest.skip("FSDP2 needs PyTorch 2")
    run_all(3, tmp_path, "fsdp")


def test_a_killed_rank_is_named_within_two_seconds(tmp_path):
    job = torchrun(3, RANKS, "killed", cwd=tmp_path)
    reports = [path.read_text() for path in tmp_path.glob("survivor*")]
    assert len(reports) == 2, job.stderr
    for report in reports:
        assert float(report.split()[0]) < 2
        assert re.search("rank 2 on .* was lost", report)

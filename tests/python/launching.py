"""Starts the command and jobs, on loopback."""
import importlib.util
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import tutti

HERE = Path(__file__).resolve().parent
COMMAND = str(Path(tutti.__file__).with_name("bin") / "tutti")
ENVIRONMENT = {**os.environ, "GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1",
               "RES_OPTIONS": "attempts:0", "PYTHONDONTWRITEBYTECODE": "1"}

needs_torch = pytest.mark.skipif(importlib.util.find_spec("torch") is None,
                                 reason="PyTorch is not installed")


def execute(*words, cwd=None, **variables):
    return subprocess.run(list(map(str, words)), capture_output=True, text=True, timeout=600,
                          cwd=cwd, env={**ENVIRONMENT, **variables})


def launch(ranks, *arguments, **settings):
    return execute(COMMAND, "launch", "-n", ranks, "--", sys.executable, *arguments, **settings)


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def torchrun(ranks, *arguments, cwd, **variables):
    # Its own default for the redirects fails in PyTorch 1.13 under Python 3.11.
    return execute(sys.executable, "-m", "torch.distributed.run", "--nproc_per_node", ranks,
                   "--master_addr", "127.0.0.1", "--master_port", free_port(),
                   "--monitor_interval", 1, "--redirects", "0:1", "--tee", "0:1",
                   "--log_dir", "logs", *arguments, cwd=cwd, **variables)


def assert_succeeded(job):
    assert job.returncode == 0, job.stdout + job.stderr

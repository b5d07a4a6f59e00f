"""Joins a rank under torchrun to two groups: tutti's, and Gloo's, which is the peer."""
import sys

import torch
import torch.distributed as dist

import tutti.torch  # noqa: F401

dist.init_process_group("tutti")
rank, size = dist.get_rank(), dist.get_world_size()
gloo = dist.new_group(backend="gloo")
last = size - 1


def data_of(who, *shape, dtype=torch.float32):
    return torch.randint(1, 5, shape, generator=torch.Generator().manual_seed(who)).to(dtype)


def assert_same(ours, theirs):
    torch.testing.assert_close(ours, theirs, rtol=0, atol=0)


def run(scripts):
    for script in sys.argv[1:]:
        scripts[script]()
    dist.destroy_process_group()
    open(f"done{rank}", "w").close()

"""One of two ranks: beside_gloo.py RANK FILE_FOR_THE_STORE"""
import sys
from typing import Any

import torch
import torch.distributed as dist

import tutti.torch  # noqa: F401
from turns import Action, row


def training_step(group: Any) -> Action:
    """A small batch through 16.8 million parameters: 64 MiB of gradients, and little to compute."""
    layers = torch.nn.Sequential(*(torch.nn.Linear(1024, 1024) for _ in range(16)))
    model = torch.nn.parallel.DistributedDataParallel(layers, process_group=group,
                                                      gradient_as_bucket_view=True)
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-3)
    inputs = torch.randn(1, 1024)

    def step() -> None:
        optimizer.zero_grad(set_to_none=True)
        model(inputs).square().mean().backward()
        optimizer.step()

    return step


def main(rank: int, store: str) -> None:
    dist.init_process_group("tutti", init_method=f"file://{store}", rank=rank, world_size=2)
    gloo = dist.new_group(backend="gloo")
    lines = [f"\n| PyTorch {torch.__version__} | tutti, µs | Gloo, µs | Ratio |\n|---|--:|--:|--:|"]
    for mebibytes in 1, 4, 16, 64:
        data = torch.zeros(mebibytes << 18)
        lines.append(row(f"`all_reduce` of {mebibytes} MiB", lambda: dist.all_reduce(data),
                         lambda: dist.all_reduce(data, group=gloo), 64 // mebibytes, dist.barrier))
    lines.append(row("DDP step, 64 MiB of gradients", training_step(None), training_step(gloo), 1,
                     dist.barrier))
    if rank == 0:
        print("\n".join(lines))
    dist.destroy_process_group()


main(int(sys.argv[1]), sys.argv[2])

"""Importing this registers a torch.distributed backend for CPU tensors.

    import tutti.torch
    torch.distributed.init_process_group("tutti")
"""
import inspect

import torch.distributed as dist

from .group import ProcessGroupTutti

__all__ = ["ProcessGroupTutti"]

# PyTorch 1.13 does not ask which devices a backend serves.
_asks_for_devices = "devices" in inspect.signature(dist.Backend.register_backend).parameters
dist.Backend.register_backend("tutti", ProcessGroupTutti,
                              **({"devices": ["cpu"]} if _asks_for_devices else {}))

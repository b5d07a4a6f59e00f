"""Importing this registers a torch.distributed backend for CPU tensors.

    import tutti.torch
    torch.distributed.init_process_group("tutti")
"""
import inspect

import torch.distributed as dist

from .collectives import Collective
from .compiling import hide_from_compiler
from .group import ProcessGroupTutti
from .messages import Message
from .monitoring import extend_monitored_barrier

__all__ = ["ProcessGroupTutti"]

# PyTorch 1.13 does not ask which devices a backend serves.
_asks_for_devices = "devices" in inspect.signature(dist.Backend.register_backend).parameters
dist.Backend.register_backend("tutti", ProcessGroupTutti,
                              **({"devices": ["cpu"]} if _asks_for_devices else {}))
extend_monitored_barrier(ProcessGroupTutti)
hide_from_compiler(ProcessGroupTutti, Collective, Message)

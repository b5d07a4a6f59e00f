"""The ranks of a process group become a job of their own, through PyTorch's store."""
from __future__ import annotations

import json
import os
import secrets
import socket
from pathlib import Path
from typing import Any

from ..communicator import Communicator, connect


def connect_through(store: Any, rank: int, size: int) -> Communicator:
    # A store may outlive a group and serve the next under the same name.
    prefix = f"tutti/{(store.add('tutti/arrivals', 1) - 1) // size}"
    store.set(f"{prefix}/machine/{rank}", _machine())
    if rank == 0:
        machines = {store.get(f"{prefix}/machine/{other}") for other in range(size)}
        place = f"@tutti-{secrets.token_hex(16)}" if len(machines) == 1 else _public_address()
        store.set(f"{prefix}/invitation", json.dumps([place, secrets.token_hex(32)]))
    place, token = json.loads(store.get(f"{prefix}/invitation"))
    # Whoever can read the store learns its token, but not the user's own.
    token += os.environ.get("TUTTI_TOKEN", "")
    # MPI knows nothing of the group's ranks.
    transport = "auto" if os.environ.get("TUTTI_TRANSPORT", "").strip().lower() == "mpi" else None
    return connect(rank=rank, size=size, rendezvous=place, token=token, job="torch",
                   transport=transport, progress="thread")


def _machine() -> str:
    """Equal for the processes that a local socket can link."""
    boot = Path("/proc/sys/kernel/random/boot_id").read_text()
    return boot + os.readlink("/proc/self/ns/net")


def _public_address() -> str:
    """A free port on this host, at its address on the way to PyTorch's master."""
    master = os.environ.get("MASTER_ADDR", socket.gethostname()).strip("[]")
    family, *_, target = socket.getaddrinfo(master, 9, type=socket.SOCK_DGRAM)[0]
    with socket.socket(family, socket.SOCK_DGRAM) as route, socket.socket(family) as listener:
        route.connect(target)  # sends nothing
        listener.bind(("", 0))
        host, port = route.getsockname()[0], listener.getsockname()[1]
    if host == "::1" or host.startswith("127."):
        host = master  # this is the master, which knows its own name as loopback
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"

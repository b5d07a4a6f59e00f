"""The ranks of a process group become a job of their own, through PyTorch's store."""
from __future__ import annotations

import json
import os
import secrets
import socket
import time
from datetime import timedelta
from pathlib import Path
from typing import Any

from ..communicator import Communicator, connect
from ..errors import CommunicationError

# The default and the limit of TUTTI_TIMEOUT, in seconds.
_MIN_SILENCE, _MAX_SILENCE = 60, 1e7


def connect_through(store: Any, rank: int, size: int, timeout: timedelta) -> Communicator:
    patience = max(timeout, store.timeout)
    place, token = _invite(store, size, patience) if rank == 0 else _answer(store, rank, patience)
    # Whoever can read the store learns its token, but not the user's own.
    token += os.environ.get("TUTTI_TOKEN", "")
    # MPI knows nothing of the group's ranks.
    transport = "auto" if os.environ.get("TUTTI_TRANSPORT", "").strip().lower() == "mpi" else None
    # A rank may be stopped, as in a debugger, for as long as the group's timeout allows.
    silence = min(max(timeout.total_seconds(), _MIN_SILENCE), _MAX_SILENCE)
    return connect(rank=rank, size=size, rendezvous=place, token=token, job="torch",
                   transport=transport, progress="thread",
                   timeout=None if os.environ.get("TUTTI_TIMEOUT") else silence)


# A store may outlive a group, or a whole attempt under torchrun, so any fixed key may hold an old
# value. Rank 0 therefore believes only a value that repeats the random name of this meeting, and
# the other ranks read only keys that contain a random name.
def _invite(store: Any, size: int, patience: timedelta) -> list[str]:
    meeting = secrets.token_hex(16)
    deadline = time.monotonic() + patience.total_seconds()
    machines, missing, called, pause = {_machine()}, set(range(1, size)), set(), 1e-4
    while missing:
        for rank in sorted(missing):
            name, machine = json.loads(_read(store, f"tutti/rank/{rank}", patience))
            if name == meeting:
                machines.add(machine)
                missing.remove(rank)
            elif name not in called:
                called.add(name)
                store.set(f"tutti/call/{name}", meeting)
        if missing and time.monotonic() > deadline:
            raise CommunicationError(f"ranks {sorted(missing)} did not join the group within the "
                                     f"timeout of {patience.total_seconds():g} s")
        time.sleep(pause := min(2 * pause, 0.05) if missing else 0)
    place = f"@tutti-{secrets.token_hex(16)}" if len(machines) == 1 else _public_address()
    invitation = [place, secrets.token_hex(32)]
    store.set(f"tutti/invitation/{meeting}", json.dumps(invitation))
    return invitation


def _answer(store: Any, rank: int, patience: timedelta) -> list[str]:
    name = secrets.token_hex(16)
    store.set(f"tutti/rank/{rank}", json.dumps([name, None]))
    meeting = _read(store, f"tutti/call/{name}", patience)
    store.set(f"tutti/rank/{rank}", json.dumps([meeting, _machine()]))
    return list(json.loads(_read(store, f"tutti/invitation/{meeting}", patience)))


def _read(store: Any, key: str, patience: timedelta) -> str:
    store.wait([key], patience)
    return bytes(store.get(key)).decode()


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

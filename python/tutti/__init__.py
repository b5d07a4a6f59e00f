"""Collective communication: proved, predicted and run.

    tutti.predict("allreduce", cluster="fat-tree:k=8,bandwidth=100Gbps")
    tutti.connect().allreduce(array)
"""
from ._real import Pending
from ._real import version as __version__
from .communicator import Communicator, connect
from .errors import CommunicationError, Error, InputError
from .results import Results
from .studies import Cluster, audit, bisection, predict, profile, replay, run, schedule, verify

__all__ = [
    "Cluster", "CommunicationError", "Communicator", "Error", "InputError", "Pending", "Results",
    "__version__", "audit", "bisection", "connect", "predict", "profile", "replay", "run",
    "schedule", "verify",
]

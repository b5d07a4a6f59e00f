"""One of two ranks under mpirun."""
import numpy
from mpi4py import MPI

import tutti
from turns import row

world = tutti.connect()
peer, in_place = MPI.COMM_WORLD, MPI.IN_PLACE
lines = ["\n| NumPy | tutti, µs | mpi4py, µs | Ratio |\n|---|--:|--:|--:|"]
for label, size, calls in ("8 B", 8, 5000), ("1 KiB", 1 << 10, 5000), ("1 MiB", 1 << 20, 50):
    data = numpy.zeros(size // 8)
    lines.append(row(f"`allreduce` of {label}", lambda: world.allreduce(data),
                     lambda: peer.Allreduce(in_place, data), calls, world.barrier))
if world.rank == 0:
    print("\n".join(lines))

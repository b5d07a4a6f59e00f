#!/usr/bin/env bash
# The PyTorch backend beside Gloo, and NumPy calls beside mpi4py, on 2 ranks of this host.
# TORCH_PYTHON names an interpreter with another PyTorch.
set -euo pipefail
python=${PYTHON:-/usr/bin/python3}
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
export PYTHONPATH=$PWD/build/python PYTHONDONTWRITEBYTECODE=1 OMP_NUM_THREADS=1 GLOO_SOCKET_IFNAME=lo

for rank in 0 1; do
  "${TORCH_PYTHON:-$python}" benchmarks/python/beside_gloo.py "$rank" "$folder/store" &
  ranks+=($!)
done
for rank in "${ranks[@]}"; do wait "$rank"; done

# Open MPI 5, which has no orted, refuses to keep its daemon to loopback.
if type orted &>/dev/null; then export OMPI_MCA_oob_tcp_if_include=lo; fi
mpirun.openmpi --allow-run-as-root --use-hwthread-cpus -np 2 --bind-to core --mca pml ob1 \
  --mca btl vader,self "$python" benchmarks/python/beside_mpi4py.py </dev/null

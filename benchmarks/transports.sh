#!/usr/bin/env bash
# tutti's `auto` algorithm beside Open MPI, MPICH and Gloo, on loopback and in shared memory; the
# preload library beside the MPI under it; and how much background progress hides. Variables narrow it:
#   TRANSPORTS=shm RANKS=2 SIZES=8,1KiB OTHERS= PRELOAD= OVERLAP= benchmarks/transports.sh
# Each peer's own times go to standard error, in the columns that transports/contest.cpp describes.
set -euo pipefail

sizes=${SIZES:-8,64,1KiB,8KiB,64KiB,256KiB,1MiB,4MiB,16MiB,64MiB}
others=${OTHERS-broadcast,allgather,alltoall}
other_sizes=${SIZES:-8,1KiB,64KiB,1MiB,16MiB,64MiB}
preload=${PRELOAD-allreduce,alltoall}
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

# Open MPI 5, which has no orted, refuses to keep its daemon to loopback.
if type orted &>/dev/null; then export OMPI_MCA_oob_tcp_if_include=lo; fi

# open_mpi NAME SIZES COLLECTIVES [EXTRA PEERS], with more of mpirun's flags in `flags`.
open_mpi() {
  local btl=vader,self binding=(--bind-to core)
  [[ $transport == tcp ]] && btl=tcp,self
  ((ranks <= $(nproc))) || binding=(--oversubscribe --bind-to none --mca mpi_yield_when_idle 1)
  mpirun.openmpi --allow-run-as-root --use-hwthread-cpus -np "$ranks" "${binding[@]}" --mca pml ob1 \
    --mca btl "$btl" --mca btl_tcp_if_include lo "${flags[@]}" \
    build/bin/bench-transports "$transport" "$1" "$(mktemp -d -p "$folder")" "${@:2}"
}

tuned_open_mpi() {
  local flags=(--mca coll_tuned_use_dynamic_rules 1 --mca coll_tuned_allreduce_algorithm 5
    --mca coll_tuned_allreduce_algorithm_segmentsize 262144
    --mca btl_tcp_eager_limit 524288 --mca btl_tcp_max_send_size 1048576
    --mca btl_vader_single_copy_mechanism none
    -x MALLOC_MMAP_THRESHOLD_=1073741824 -x MALLOC_TRIM_THRESHOLD_=2147483648)
  open_mpi "Open MPI tuned" "$sizes" allreduce
}

# mpich SIZES COLLECTIVES
mpich() {
  local settings=(-genv UCX_TLS "self,sm")
  [[ $transport == tcp ]] &&
    settings=(-genv UCX_TLS "self,tcp" -genv UCX_NET_DEVICES lo -genv MPIR_CVAR_NOLOCAL 1)
  [[ $transport == preload ]] && settings+=(-genv LD_PRELOAD "$PWD/build/lib/libtutti-mpi-mpich.so")
  ((ranks > $(nproc))) || settings+=(-bind-to hwthread)
  mpirun.mpich -launcher fork -hosts 127.0.0.1 -iface lo -np "$ranks" "${settings[@]}" \
    build/bin/bench-transports-mpich "$transport" MPICH "$folder" "$@"
}

flags=()
for ranks in ${RANKS:-2 4}; do
  for transport in ${TRANSPORTS:-tcp shm}; do
    echo "transports: $ranks ranks over $transport" >&2
    extras=(limit)
    [[ $transport == tcp ]] && extras+=(gloo)
    open_mpi "Open MPI" "$sizes" allreduce "${extras[@]}"
    tuned_open_mpi
    mpich "$sizes" allreduce
    if [[ -n $others ]] && ((ranks == 2)); then
      open_mpi "Open MPI" "$other_sizes" "$others"
      mpich "$other_sizes" "$others"
    fi
  done
done </dev/null >"$folder/times"

if [[ -n $preload ]]; then
  echo "transports: the preload library" >&2
  ranks=2 transport=preload flags=(-x "LD_PRELOAD=$PWD/build/lib/libtutti-mpi.so")
  open_mpi "Open MPI" "$other_sizes" "$preload"
  mpich "$other_sizes" "$preload"
fi </dev/null >>"$folder/times"
cat "$folder/times" >&2
awk -f benchmarks/transports/tables.awk "$folder/times"

if [[ -n ${OVERLAP-yes} ]]; then
  printf '\n### A 4 MiB iallreduce behind a computation, 2 hosts on an emulated 100 Mbit/s switch\n\n'
  printf '| Progress | Alone, ms | Not hidden, ms | Hidden | Computation slowed by, ms |\n|---|--:|--:|--:|--:|\n'
  for progress in call thread; do
    build/bin/tutti launch --emulate --cluster switch:hosts=2,bandwidth=100Mbps --no-label -- \
      build/bin/bench-overlap "$progress" </dev/null
  done
fi

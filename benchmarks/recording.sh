#!/usr/bin/env bash
# What recording and replaying cost: the tables of docs/performance.md. It needs an idle machine;
# without one, LAMMPS=no leaves out the row that is wall time.
set -euo pipefail
PATH=$PWD/build/bin:$PATH
preload=$PWD/build/lib/libtutti-mpi.so
melt=$PWD/benchmarks/recording/melt.lammps
rounds=${ROUNDS:-9}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

median() { sort -g "$1" | awk '{ all[NR] = $1 } END { print all[int((NR + 1) / 2)] }'; }

under_mpirun() {
  mpirun.openmpi --allow-run-as-root --oversubscribe --mca pml ob1 --mca btl self,vader -np "$ranks" env "$@" </dev/null
}

# Each of these takes settings for the ranks, and prints one time.
allreduce() { tutti launch -n "$ranks" --no-label -- env "$@" bench-recorded-calls 500000; }
messages() { under_mpirun "$@" bench-mpi-calls 750000; }
lammps() {
  local start=$EPOCHREALTIME
  under_mpirun "$@" lmp -in "$melt" -var steps 500 -log none -screen none
  awk "BEGIN { print 1000 * ($EPOCHREALTIME - $start) }"
}

# compare FUNCTION TITLE PRELOAD: the three ways take turns.
compare() {
  rm -f plain off on
  for ((round = 0; round < rounds; ++round)); do
    "$1" >>plain
    "$1" LD_PRELOAD="$3" >>off
    "$1" LD_PRELOAD="$3" TUTTI_RECORD=job >>on
  done
  awk -v title="$2" -v preload="$3" -v plain="$(median plain)" -v off="$(median off)" -v on="$(median on)" 'BEGIN {
    printf "| %s | %s | %.0f | %.0f | %+.0f, %+.1f%% |\n", title, preload == "" ? "" : sprintf("%.0f", plain),
      off, on, on - off, 100 * (on / off - 1) }'
}

printf '\n### Recording: medians of %s runs\n\n' "$rounds"
printf '| What | MPI alone | Not recorded | Recorded | Difference |\n|---|--:|--:|--:|--:|\n'
# A rank alone waits for nobody, so the difference is the recorder's own time.
ranks=1
compare allreduce "allreduce of 8 B on one rank, ns" ""
compare messages "\`MPI_Irecv\`, \`MPI_Send\` or \`MPI_Wait\` on one rank, ns" "$preload"
ranks=2
[[ ${LAMMPS:-} == no ]] ||
  compare lammps "LAMMPS on two ranks, with its start and the writing of the archive, ms" "$preload"

printf '\n### Replaying halo exchanges and allreduces\n\n'
printf '| Ranks | Calls of all ranks | CPU, s | Peak memory, MiB | Archive, MiB |\n|--:|--:|--:|--:|--:|\n'
for job in "2 1000000" "64 100000" "64 1000000" "64 3000000"; do
  read -r ranks calls <<<"$job"
  bench-halo-recording halo "$ranks" "$calls"
  /usr/bin/time -o used -f '%U %S %M' tutti replay halo --cluster fat-tree:k=8,bandwidth=100Gbps >/dev/null
  awk -v job="$ranks | $calls" -v size="$(du -sk halo | cut -f1)" \
    '{ printf "| %s | %.2f | %.0f | %.0f |\n", job, $1 + $2, $3 / 1024, size / 1024 }' used
done

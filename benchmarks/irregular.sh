#!/usr/bin/env bash
# `auto` on damaged and uneven fabrics: beside the lower bound in simulation, and beside Open MPI on
# an emulated cluster. Arguments name the parts to run: direct switched imported slow_or_dead
# schedules emulated. SEED steers the draw of direct networks, and FABRICS lists the cluster files
# to import.
set -euo pipefail
PATH=$PWD/build/bin:$PATH
unset TUTTI_TUNING

direct() { python3 benchmarks/irregular/fabrics.py direct --seed "${SEED:-3}"; }

switched() { python3 benchmarks/irregular/fabrics.py switched; }
slow_or_dead() { python3 benchmarks/irregular/fabrics.py slow_or_dead; }
schedules() { python3 benchmarks/irregular/fabrics.py schedules; }

imported() {
  # shellcheck disable=SC2086 # a list of paths
  [[ -z ${FABRICS:-} ]] || python3 benchmarks/irregular/fabrics.py switched $FABRICS
}

emulated() {
  local launch=(tutti launch --emulate --no-label
    --cluster "switch:hosts=8,bandwidth=100Mbps,efficiency=0.9564,degrade=host3:25%")
  local mebibytes number bytes ours
  printf '\n| Allreduce | auto | ms | Best of Open MPI | ms | Gain |\n|---|---|--:|---|--:|--:|\n'
  for mebibytes in 2 8; do
    bytes=$((mebibytes << 20))
    ours=$("${launch[@]}" -- tutti bench allreduce --sizes $bytes --separate --iters 3 --warmup 1 --format json)
    # Number 0 is Open MPI's own choice.
    for number in 0 1 2 3 4 5 6; do
      echo "$("${launch[@]}" --mpirun -- --mca coll_tuned_use_dynamic_rules 1 \
        --mca coll_tuned_allreduce_algorithm $number open-mpi-call allreduce $bytes 1) $number"
    done | sort -g | sed -n 1p | jq -rs --argjson ours "$ours" --arg size "$mebibytes MiB" '$ours.rows[0] as $row
      | "| \($size) | `\($row.chosen)` | \($row.seconds * 1e3 | round) | algorithm \(.[1]) | \(
        .[0] * 1e3 | round) | \(.[0] / $row.seconds * 100 | round / 100) |"'
  done
}

(($#)) || set -- direct switched imported slow_or_dead schedules emulated
for part in "$@"; do "$part"; done

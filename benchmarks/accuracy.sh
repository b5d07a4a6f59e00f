#!/usr/bin/env bash
# The tables of docs/accuracy.md: predictions beside an emulated network and this machine, and what
# tuning gains. It takes about five minutes, and needs an otherwise idle machine.
# Arguments name the parts to run: bulk small calibration local_ranks replay open_mpi tuning.
set -euo pipefail
PATH=$PWD/build/bin:$PATH
preload=$PWD/build/lib/libtutti-mpi.so
melt=$PWD/benchmarks/recording/melt.lammps
unset TUTTI_TUNING
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
tutti run validation --show >validation.yaml
cluster=(--cluster validation.yaml)

# table TITLE COLUMN...
table() {
  printf '\n### %s\n\n|' "$1"
  shift
  printf ' %s |' "$@"
  printf '\n|'
  printf -- '---|%.0s' "$@"
  echo
}

# shellcheck disable=SC2016 # these are jq's variables
formats='
  def fixed($digits): (. * pow(10; $digits) | round | fabs | tostring) as $text
    | ("0" * ($digits + 1 - ($text | length)) // "") + $text | .[:-$digits] + "." + .[-$digits:];
  def percent: (. * 100 | fixed(1)) + "%";
  def signed: (if . < 0 then "−" else "+" end) + percent;
  def times: fixed(2) + "×";
  def ms: . * 1000 | fixed(1);
  def us: . * 1e6 | fixed(2);
  def size: if . >= 1048576 then "\(. / 1048576) MiB" elif . >= 1024 then "\(. / 1024) KiB" else "\(.) B" end;
  def mean: add / length;'

# rows FILTER [ARGUMENTS OF jq]: each array that the filter gives becomes a row.
rows() { jq -r "$formats ($1)"' | "| " + join(" | ") + " |"' "${@:2}"; }

# Keeps progress lines out of the way, but shows them after a failure.
quietly() { "$@" 2>errors || { cat errors >&2 && exit 1; }; }

bulk() {
  quietly tutti validate validation --emulate --format json >bulk.json
  table "From 256 KiB to 1 MiB on the emulated cluster" Collective Cases "Errors from" To
  rows '.rows | group_by(.study)[] | [.[0].study, length, (map(.error) | min, max | signed)]' bulk.json
  jq -r "$formats"'.summary | "\nThe mean error of the \(.cases) cases is \(.mean_error | percent)."
    + " The predicted winner won \(.contests_won) of \(.contests) contests,"
    + " and was at most \(.worst_loss | percent) behind."' bulk.json
}

small() {
  cat >small.yaml <<'YAML'
cluster: validation.yaml
studies:
  - {collective: allreduce, algorithms: [ring, recursive-doubling], sizes: 32B..128KiB}
  - {collective: broadcast, algorithms: binomial, sizes: 32B..128KiB}
YAML
  quietly tutti validate small.yaml --emulate --iters 15 --format json >small.json
  table "Small messages on the emulated cluster: predicted µs, measured µs, error" Size \
    "allreduce ring" "allreduce recursive-doubling" "broadcast binomial"
  rows '.rows | group_by(.bytes)[] | [.[0].bytes | size]
    + map("\(.seconds * 1e6 | round), \(.measured_seconds * 1e6 | round), \(.error | signed)")' small.json
}

calibration() {
  local megabits
  table "Calibrating an emulated link" "Line rate, Mbit/s" "TCP's goodput, Mbit/s" Calibrated Error
  for megabits in 20 100 400; do
    # shellcheck disable=SC2016 # these are jq's variables
    quietly tutti launch --emulate --cluster "switch:hosts=2,bandwidth=${megabits}Mbps" --no-label -- \
      tutti calibrate --format json |
      rows '($line * 1448 / 1514) as $goodput | (.rows[0].bandwidth * 8e-6) as $found
        | [$line, ($goodput, $found | fixed(2)), ($found / $goodput - 1 | signed)]' --argjson line "$megabits"
  done
}

local_ranks() {
  local transport run
  for transport in shm tcp; do
    local launch=(tutti launch -n 2 --no-label --transport "$transport" --) files=()
    quietly "${launch[@]}" tutti calibrate --output here.yaml >/dev/null
    # A virtual machine's speed changes severalfold within seconds, so the median of five runs counts.
    for run in {1..5}-{allreduce,broadcast,allgather}; do
      quietly "${launch[@]}" tutti bench "${run#*-}" --separate --format json |
        jq '.rows[] |= (.algorithm = .chosen | del(.chosen))' >"$run.json"
      files+=(--measured "$run.json")
    done
    quietly tutti validate --cluster here.yaml --ranks-per-host 2 "${files[@]}" --format json >"$transport.json"
  done
  table "Two ranks of one host after calibration: measured µs, error" Size \
    "shm allreduce" "shm broadcast" "shm allgather" "TCP allreduce" "TCP broadcast" "TCP allgather"
  rows '[.[].rows | sort_by({allreduce: 0, broadcast: 1, allgather: 2}[.collective])[]] | group_by(.bytes)[] | [.[0].bytes | size] + map("\(.measured_seconds | us), \(.error | signed)")' \
    --slurp shm.json tcp.json
  rows '["Mean error"] + [.[].rows | [.[] | select(.collective == "allreduce")], [.[] | select(.collective == "broadcast")],
    [.[] | select(.collective == "allgather")] | map(.error | fabs) | mean | percent]' --slurp shm.json tcp.json
}

# replayed NAME MBITS mpi|tutti PROGRAM...: records 4 ranks in shared memory, and replays and runs them on two clusters.
replayed() {
  local name=$1 rate=$2Mbps kind=$3 network options=()
  shift 3
  if [[ $kind == mpi ]]; then
    set -- env LD_PRELOAD="$preload" "$@"
    options=(--mpirun)
    quietly mpirun.openmpi --allow-run-as-root --oversubscribe --mca btl self,vader -np 4 env TUTTI_RECORD=local "$@" >/dev/null
  else
    quietly tutti launch -n 4 --transport shm --record local -- "$@" >/dev/null
  fi
  for network in switch:hosts=4 leaf-spine:leaves=2,hosts_per_leaf=2,spines=1; do
    local job=(--cluster "$network,bandwidth=$rate,efficiency=0.9564" --placement cyclic)
    quietly tutti launch --emulate "${job[@]}" "${options[@]}" --record real -- "$@" >/dev/null
    # shellcheck disable=SC2016 # these are jq's variables
    quietly tutti replay local "${job[@]}" --format json |
      rows '.rows[0] | [$name, $cluster, (.recorded_seconds, .seconds, $real | ms), (.exposed_seconds / .seconds | percent),
        (.seconds / $real - 1 | signed)]' --arg name "$name" --arg cluster "${network%%:*}, $rate" \
        --argjson real "$(tutti profile real --format json | jq .seconds)"
  done
}

replay() {
  table "Applications on 4 ranks, ms" Application Cluster "In shared memory" Replayed Measured Communication Error
  replayed LAMMPS 20 mpi lmp -in "$melt" -var steps 100 -log none -screen none
  replayed "Transposition, over tutti's TCP" 20 tutti bench-recorded-transpose
  replayed "Transposition, over Open MPI's TCP" 20 mpi bench-mpi-transpose
  replayed "\`examples/pipeline.cpp\`" 2 tutti example-pipeline
}

# on_cluster PLACEMENT [FLAGS] -- PROGRAM...
on_cluster() { quietly tutti launch --emulate "${cluster[@]}" --no-label --placement "$@"; }

open_mpi() {
  local placement collective bytes=$((2 << 20)) flags default ruled ours
  table "2 MiB on the emulated cluster beside Open MPI, ms" Collective Placement "Open MPI" \
    "with exported rules" Gain "tutti's auto" Gain
  for collective in allreduce broadcast allgather; do
    for placement in block scattered; do
      flags=$(quietly tutti tune "$collective" --for openmpi --unsafe "${cluster[@]}" --placement "$placement" \
        --output rules --format json | jq -r '.usage | sub("^mpirun -np [0-9]+ "; "")')
      default=$(on_cluster "$placement" --mpirun -- open-mpi-call "$collective" $bytes 3)
      # shellcheck disable=SC2086 # the flags are several words
      ruled=$(on_cluster "$placement" --mpirun -- $flags open-mpi-call "$collective" $bytes 3)
      ours=$(on_cluster "$placement" -- tutti bench "$collective" --sizes $bytes --separate --iters 3 \
        --warmup 1 --format json | jq '.rows[0].seconds')
      rows "[\"$collective\", \"$placement\", ($default, $ruled | ms), ($default / $ruled | times),
        ($ours | ms), ($default / $ours | times)]" --null-input
    done
  done
}

tuning() {
  local placement collective job
  table "Auto behind the best predicted algorithm, at its worst size from 8 B to 64 MiB" \
    Collective Block Scattered "Tuned, on either"
  for placement in block scattered; do
    quietly tutti tune "${cluster[@]}" --placement "$placement" --output "$placement.tuning" >/dev/null
  done
  for collective in allreduce reduce broadcast allgather reduce-scatter alltoall; do
    for placement in block scattered; do
      job=("$collective" "${cluster[@]}" --placement "$placement" --algorithms "all,auto" --format json)
      quietly tutti predict "${job[@]}" >untuned.json
      quietly tutti predict "${job[@]}" --tuning "$placement.tuning" >tuned.json
      # The worst lag of untuned and of tuned auto.
      jq --slurp '[.[].rows | map(select(.seconds)) | group_by(.bytes)] | transpose
        | map((flatten | map(.seconds) | min) as $best | map(.[] | select(.algorithm == "auto") | .seconds / $best - 1))
        | transpose | map(max)' untuned.json tuned.json
    done | rows "[\"$collective\", (.[][0], (map(.[1]) | max) | percent)]" --slurp
  done
}

(($#)) || set -- bulk small calibration local_ranks replay open_mpi tuning
for part in "$@"; do "$part"; done

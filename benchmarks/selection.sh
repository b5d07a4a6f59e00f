#!/usr/bin/env bash
# How far untuned `auto` is from the best algorithm: in simulation on clusters drawn from a seed and
# on 1,024 H100s, and measured on the emulated cluster. Arguments name the parts to run: drawn large
# gpus emulated. SEED and CLUSTERS steer the draw, and FABRICS lists cluster files to add to it.
# The cases behind a summary go to standard error.
set -euo pipefail
PATH=$PWD/build/bin:$PATH
unset TUTTI_TUNING
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

quietly() { "$@" 2>"$work/errors" || { cat "$work/errors" >&2 && exit 1; }; }

# For each size of the rows: auto's time and choice, the best other time and its name, and the ratio.
against_best() {
  jq -rs --arg what "$1" '
    def size: if . >= 1073741824 then "\(. / 1073741824) GiB" elif . >= 1048576 then "\(. / 1048576) MiB"
      else "\(. / 1024) KiB" end;
    [.[].rows[] | select(.seconds)] | group_by(.bytes)[]
    | (.[] | select(.algorithm == "auto")) as $auto | (map(select(.algorithm != "auto")) | min_by(.seconds)) as $best
    | "|\($what) \($auto.bytes | size) | `\($auto.chosen)` | \($auto.seconds * 1e6 | round) | `\($best.algorithm)` | \(
      $best.seconds * 1e6 | round) | \($auto.seconds / $best.seconds * 100 | round / 100) |"'
}

drawn() {
  # The model was adjusted on seeds 1 to 7.
  # shellcheck disable=SC2086 # a list of paths
  bench-selection "${SEED:-8}" "${CLUSTERS:-9}" "$work" ${FABRICS:-}
}

large() {
  local ranks
  for ranks in 1000 16000; do bench-selection "${SEED:-8}" large "$ranks"; done
}

gpus() {
  local mebibytes levels segments within
  printf '\n| Size | auto | µs | Best by hand | µs | Ratio |\n|---|---|--:|---|--:|--:|\n'
  for mebibytes in 1 8 64 512 8192; do
    local rivals=(auto rabenseifner multi-ring multi-tree)
    for levels in 1 2; do
      for segments in 1 4 16 64; do
        ((mebibytes >= 2 * segments || segments == 1)) || continue
        for within in '' ,reduce-scatter=ring/circulant,allgather=ring/bruck,allreduce=circulant; do
          rivals+=("hierarchical:levels=$levels,leaders=all,segment=$((mebibytes / segments))MiB$within")
        done
      done
    done
    quietly tutti predict allreduce --cluster rails:hosts=128,bandwidth=400Gbps,host=dgx-h100 \
      --sizes "${mebibytes}MiB" --algorithms "$(IFS=, && echo "${rivals[*]}")" --format json | against_best ''
  done
}

emulated() {
  local placement collective
  tutti run validation --show >"$work/validation.yaml"
  for placement in block scattered; do
    for collective in allreduce reduce broadcast allgather reduce-scatter gather scatter alltoall; do
      quietly tutti launch --emulate --cluster "$work/validation.yaml" --placement "$placement" --no-label -- \
        tutti bench "$collective" --algorithms auto,all --sizes 32KiB,128KiB,512KiB --separate --iters 3 --warmup 1 \
        --format json | against_best " $collective, $placement,"
    done
  done >"$work/cases"
  cat "$work/cases" >&2
  awk -F '|' '$7 > worst { worst = $7 + 0 } END {
    printf "\nOn the emulated cluster, measured auto takes at most %.2f× the time of the best algorithm.\n", worst }' \
    "$work/cases"
}

(($#)) || set -- drawn large gpus emulated
for part in "$@"; do "$part"; done

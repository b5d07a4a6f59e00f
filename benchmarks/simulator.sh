#!/usr/bin/env bash
# `tutti predict` beside SMPI's trace replay, its fastest mode; slow requests beside release 0.1; its
# time on large jobs; and the errors of its estimates. Times are those of the whole command, workers
# included. A comparison with SMPI is the median of RUNS alternating runs. Arguments name the parts to
# run: smpi release large contended errors. OLD_TUTTI names the release's command; without it, the
# release is built from the history, in build/release.
set -euo pipefail
runs=${RUNS:-3}
root=$PWD
tutti=$root/build/bin/tutti
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# measure FILE COMMAND...: appends the CPU seconds and the peak megabytes to FILE.
measure() {
  local file=$1
  shift
  /usr/bin/time -f '%U %S %M' -o usage "$@" >output 2>errors || {
    cat errors >&2
    exit 1
  }
  awk '{ print $1 + $2, $3 / 1024 }' usage >>"$file"
}

median() { cut -d ' ' -f "$2" "$1" | sort -g | awk '{ v[NR] = $1 } END { print v[int((NR + 1) / 2)] }'; }

# predict FILE COLLECTIVE ALGORITHMS SIZES CLUSTER [FLAGS]
predict() {
  measure "$1" "$tutti" predict "$2" --algorithms "$3" --sizes "$4" --format json \
    --cluster "$5,bandwidth=100Gbps,latency=1us" "${@:6}"
}

# write_replay RANKS ACTION DOWN UP PLACEMENT: SMPI's platform, hostfile and traces.
write_replay() {
  local ranks=$1 action=$2 down=${3//x/,} up=${4//x/,} rank
  local commas=${down//[0-9]/}
  cat >platform.xml <<XML
<?xml version='1.0'?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1"><zone id="world" routing="Full">
  <cluster id="tree" prefix="n" suffix="" radical="0-$((ranks - 1))" speed="1Gf" bw="100Gbps"
           lat="1us" sharing_policy="SPLITDUPLEX" topology="FAT_TREE"
           topo_parameters="$((${#commas} + 1));$down;$up;1${commas//,/,1}"/>
</zone></platform>
XML
  seq -f 'n%.0f' 0 $((ranks - 1)) >hosts
  [[ $5 == block ]] || shuf --random-source=<(seq 999999) -o hosts hosts
  mkdir -p traces
  for ((rank = 0; rank < ranks; rank++)); do
    printf '%s\n' "$rank init" "$rank $action 0 0" "$rank finalize" >"traces/$rank"
    echo "traces/$rank"
  done >trace-list
}

replay() {
  measure smpi smpirun -np "$1" -platform platform.xml -hostfile hosts -replay trace-list \
    --cfg="$2" --cfg=network/model:CM02 --cfg=network/crosstraffic:0 --cfg=network/TCP-gamma:1e30 \
    --cfg=surf/precision:1e-12 --cfg=smpi/privatization:no --cfg=smpi/simulate-computation:no \
    --cfg=contexts/stack-size:128 --cfg=contexts/guard-size:0 --cfg=smpi/send-is-detached-thresh:0
}

# compare TITLE RANKS COLLECTIVE ALGORITHM BYTES DOWN UP PLACEMENT SMPI_ALGORITHM SMPI_ACTION
compare() {
  local run case=("$3" "$4" "$5" "fat-tree:down=$6,up=$7,host=ideal" --type float64 --placement "$8")
  rm -f exact default smpi
  write_replay "$2" "${10}" "$6" "$7" "$8"
  for ((run = 0; run < runs; run++)); do
    predict exact "${case[@]}" --exact
    predict default "${case[@]}"
    replay "$2" "$9"
  done
  awk -v title="$1" -v exact="$(median exact 1)" -v default_="$(median default 1)" \
    -v smpi="$(median smpi 1)" -v our_mb="$(median exact 2)" -v smpi_mb="$(median smpi 2)" 'BEGIN {
      printf "| %s | %.2f | %.2f | %s | %.2f | %s | %.0f | %.0f |\n", title, smpi, exact,
             times(smpi / exact), default_, times(smpi / default_), smpi_mb, our_mb }
    function times(ratio) { return sprintf(ratio < 2 ? "%.1f×" : "%.0f×", ratio) }'
}

smpi() {
  ulimit -n "$(ulimit -Hn)" # SMPI keeps every rank's trace open
  echo '| Case | SMPI, CPU s | --exact, CPU s | Faster | Default, CPU s | Faster | SMPI, MB | tutti, MB |'
  echo '|---|--:|--:|--:|--:|--:|--:|--:|'
  compare 'Ring allreduce, 1 MiB, 1,024 ranks' \
    1024 allreduce ring 1MiB 32x32 1x32 block smpi/allreduce:lr 'allreduce 131072'
  compare 'Pairwise alltoall, 1 KiB per peer, 1,024 ranks' \
    1024 alltoall pairwise 1MiB 32x32 1x32 block smpi/alltoall:pair 'alltoall 128 128'
  compare 'Recursive doubling, 1 KiB, 4,096 ranks' \
    4096 allreduce recursive-doubling 1KiB 16x16x16 1x16x16 block smpi/allreduce:rdb 'allreduce 128'
  compare 'Recursive doubling, 1 MiB, 1,024 ranks at random, 4:1' \
    1024 allreduce recursive-doubling 1MiB 32x32 1x8 random smpi/allreduce:rdb 'allreduce 131072'
}

# at_scale TITLE COLLECTIVE ALGORITHMS SIZES CLUSTER [FLAGS]
at_scale() {
  rm -f ours
  predict ours "${@:2}"
  awk -v title="$1" \
    -v skipped="$(jq '[.rows[].skipped // empty | select(contains("--max-messages"))] | length' output)" \
    -v error="$(jq '[.rows[].error_estimate // 0] | max' output)" '{
      if (skipped) title = title ", but for " skipped " cases that were skipped"
      printf "| %s | %.1f | %.0f | %.1f%% |\n", title, $1, $2, 100 * error }' ours
}

large() {
  local collective
  printf '\n| Case | CPU s | MB | Largest stated error |\n|---|--:|--:|--:|\n'
  at_scale 'Pairwise alltoall, 1 GiB, 2:1 tree of 16,384 hosts' \
    alltoall pairwise 1GiB fat-tree:down=32x32x16,up=1x16x32
  for collective in allreduce alltoall; do
    at_scale "NCCL's $collective, 1 GiB, 16,384 GPUs on rails" \
      "$collective" nccl 1GiB rails:hosts=2048,host=dgx-h100
  done
  at_scale 'Ring allreduce, 1 GiB, 131,072 ranks' \
    allreduce ring 1GiB fat-tree:down=64x64x32,up=1x64x64
  at_scale 'Rabenseifner, 1 MiB, 4,096 ranks at random, 4:1, ECMP' \
    allreduce rabenseifner 1MiB fat-tree:down=64x64,up=1x16,routing=ecmp --placement random
  at_scale 'Swing, 64 MiB, 16 × 16 × 16 torus' \
    allreduce swing:dims=16x16x16 64MiB torus:dims=16x16x16
  at_scale 'Swing, 1,000,004 B, 8 × 8 × 8 torus' \
    allreduce swing:dims=8x8x8 1000004 torus:dims=8x8x8
}

contended() {
  local run exact_time
  local job=(allreduce recursive-doubling 1MiB "fat-tree:down=64x64,up=1x16,host=ideal" --placement random)
  rm -f exact default
  for ((run = 0; run < runs; run++)); do
    predict exact "${job[@]}" --exact
    exact_time=$(jq '.rows[0].seconds' output)
    predict default "${job[@]}"
  done
  awk -v exact="$(median exact 1)" -v default_="$(median default 1)" -v exact_time="$exact_time" \
    -v time="$(jq '.rows[0].seconds' output)" 'BEGIN {
      printf "\nRecursive doubling of 1 MiB on 4,096 ranks at random, 4:1, takes %.1f s with --exact and\n", exact
      printf "%.2f s by default: %.0f× as fast, with an error of %+.1f%%.\n", default_, exact / default_,
             100 * (time / exact_time - 1) }'
}

release() {
  local old=${OLD_TUTTI:-$root/build/release/build/bin/tutti}
  if [[ -z ${OLD_TUTTI:-} && ! -x $old ]]; then
    mkdir -p "$root/build/release"
    git -C "$root" archive 00b7dc0 | tar -x -C "$root/build/release"
    (cd "$root/build/release" && ./dev build tutti)
  fi
  python3 "$root/benchmarks/simulator/release.py" --tutti "$tutti" --old "$old"
}

errors() { python3 "$root/benchmarks/simulator/errors.py" --tutti "$tutti"; }

(($#)) || set -- smpi release large contended errors
for part in "$@"; do "$part"; done

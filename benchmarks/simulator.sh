#!/usr/bin/env bash
# `tutti predict` beside SMPI's trace replay, its fastest mode, on the same fat trees.
# Each figure is the median of RUNS alternating runs of the whole command, workers included.
set -euo pipefail
runs=${RUNS:-3}
tutti=$PWD/build/bin/tutti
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

# predict FILE COLLECTIVE ALGORITHM BYTES DOWN UP PLACEMENT
predict() {
  measure "$1" "$tutti" predict "$2" --algorithms "$3" --sizes "$4" --type float64 \
    --cluster "fat-tree:down=$5,up=$6,bandwidth=100Gbps,latency=1us,host=ideal" \
    --placement "$7" --format json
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

# compare TITLE TARGET RANKS COLLECTIVE ALGORITHM BYTES DOWN UP PLACEMENT SMPI_ALGORITHM SMPI_ACTION
compare() {
  local run
  rm -f ours smpi
  write_replay "$3" "${11}" "$7" "$8" "$9"
  for ((run = 0; run < runs; run++)); do
    predict ours "${@:4:6}"
    replay "$3" "${10}"
  done
  awk -v title="$1" -v target="$2" -v ours="$(median ours 1)" -v smpi="$(median smpi 1)" \
    -v our_mb="$(median ours 2)" -v smpi_mb="$(median smpi 2)" 'BEGIN {
      printf "| %s | %.2f | %.2f | %.1f× | %.0f | %.0f | %.2f | %s |\n", title, ours, smpi,
             smpi / ours, our_mb, smpi_mb, our_mb / smpi_mb, target }'
}

ulimit -n "$(ulimit -Hn)" # SMPI keeps every rank's trace open
echo '| Case | tutti, CPU s | SMPI, CPU s | Faster | tutti, MB | SMPI, MB | Memory share | Target |'
echo '|---|--:|--:|--:|--:|--:|--:|---|'
compare 'Ring allreduce, 1 MiB, 1,024 ranks' '4×, 0.25' \
  1024 allreduce ring 1MiB 32x32 1x32 block smpi/allreduce:lr 'allreduce 131072'
compare 'Pairwise alltoall, 1 KiB a peer, 1,024 ranks' '4×, 0.25' \
  1024 alltoall pairwise 1MiB 32x32 1x32 block smpi/alltoall:pair 'alltoall 128 128'
compare 'Recursive doubling, 1 KiB, 4,096 ranks' '3×, 0.25' \
  4096 allreduce recursive-doubling 1KiB 16x16x16 1x16x16 block smpi/allreduce:rdb 'allreduce 128'
compare 'Recursive doubling, 1 MiB, 1,024 ranks at random, 4:1' '1×' \
  1024 allreduce recursive-doubling 1MiB 32x32 1x8 random smpi/allreduce:rdb 'allreduce 131072'

# alone TITLE TARGET BYTES DOWN UP
alone() {
  rm -f ours
  predict ours allreduce recursive-doubling "${@:3}" block
  awk -v title="$1" -v target="$2" '{ printf "| %s | %.2f | %.0f | %s |\n", title, $1, $2, target }' ours
}

printf '\n| Recursive doubling | CPU s | MB | Target |\n|---|--:|--:|---|\n'
alone '65,536 ranks, 1 KiB' '1,500 MB' 1KiB 32x32x64 1x32x32
alone '4,096 ranks, 1 KiB' '' 1KiB 16x16x16 1x16x16
alone '4,096 ranks, 16 GiB' 'no more memory than at 1 KiB' 16GiB 16x16x16 1x16x16

rm -f ours
/usr/bin/time -f %e -o ours "$tutti" run demo >output
printf '\nThe demo scenario takes %s s on %s cores (target: 30 s on 2).\n' "$(cat ours)" "$(nproc)"

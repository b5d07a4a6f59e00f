#!/usr/bin/env bash
# Predictions beside published runs of real machines: the first tables of docs/accuracy.md, its
# plot as build/machines.svg, and the table of docs/gpu-clusters.md. MEASUREMENTS names a folder with
# the files that the first page describes.
set -euo pipefail
if [[ -z ${MEASUREMENTS:-} ]]; then
  echo "machines: skipped; set MEASUREMENTS to the folder that docs/accuracy.md describes" >&2
  exit 0
fi
data=$(realpath "$MEASUREMENTS")
root=$PWD
PATH=$root/build/bin:$PATH
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

quietly() { "$@" 2>errors || { cat errors >&2 && exit 1; }; }
# validate NAME CLUSTER FILE...
validate() {
  local name=$1 cluster=$2
  shift 2
  quietly tutti validate --cluster "$cluster" "${@/#/--measured=}" --format json | jq .rows >"$name.json"
}
errors='def percent: (. * 1000 | round / 10 | tostring) + "%";
  def errors: map(.error | fabs) | sort;
  def median: errors | (.[(length - 1) / 2 | floor] + .[length / 2 | floor]) / 2 | percent;
  def mean: errors | add / length | percent;
  def worst: errors | last | percent;
  def row: "| " + (map(tostring) | join(" | ")) + " |";'

h100=rails:hosts=10,bandwidth=400Gbps,host=dgx-h100
validate h100 "$h100" "$data"/h100/*.log
# Bus bandwidths in GB/s at 8 GiB, from Oracle's guide.
awk 'BEGIN {
  print "collective,algorithm,ranks,bytes,seconds"
  split("623 89.7 62.5", alltoall); split("892 800 749", allreduce); size = 8 * 2^30
  for (racks = 1; racks <= 3; racks++) {
    ranks = 64 * racks; bytes = size * (ranks - 1) / ranks / 1e9
    printf "alltoall,nccl,%d,%.0f,%g\n", ranks, size, bytes / alltoall[racks]
    printf "allreduce,nccl,%d,%.0f,%g\n", ranks, size, 2 * bytes / allreduce[racks]
  } }' >gb200.csv
validate gb200 rails:hosts=48,bandwidth=400Gbps,host=gb200-nvl72,host.gpu_domain=16 gb200.csv

printf '\n| Runs | Cases | Median error | Mean | Worst |\n|---|--:|--:|--:|--:|\n'
jq -rs "$errors"' . as [$h100, $gb200] | ($h100 | map(select(.counted))) as $counted
  | ["H100, from 1 GiB", ($counted | map(select(.bytes > 1e9)))],
    ["GB200, alltoall of 8 GiB", ($gb200 | map(select(.collective == "alltoall")))],
    ["H100, 32 to 512 MiB", ($counted | map(select(.bytes < 1e9)))],
    ["Allreduce with NVLS, on either", ($h100 | map(select(.counted | not))) + ($gb200 | map(select(.collective == "allreduce")))]
  | [.[0], (.[1] | length, median, mean, worst)] | row' h100.json gb200.json

printf '\n| Runs | Ranks: fit → check | Cases | Median error, unfitted | Fitted | Mean | Worst |\n|---|---|--:|--:|--:|--:|--:|\n'
jq -r '.[] | select(.counted) | "0 0 \(.measured_seconds) \(.seconds)"' h100.json >points
series=0
while read -r name cluster; do
  validate fitted_on "$cluster" "$data/$name-fit.csv"
  validate unfitted "$cluster" "$data/$name-check.csv"
  quietly tutti calibrate --cluster "$cluster" --measured "$data/$name-fit.csv" --output fitted.yaml >/dev/null
  validate fitted fitted.yaml "$data/$name-check.csv"
  jq -rs --arg name "$name" "$errors"' def ranks: map(.ranks) | unique | map(tostring) | join(", ");
    ["`\($name)`", "\(.[0] | ranks) → \(.[1] | ranks)", (.[1] | length, median), (.[2] | median, mean, worst)] | row' \
    fitted_on.json unfitted.json fitted.json
  jq -rs --arg series $((++series)) 'keys[] as $panel | .[$panel][] | "\($panel) \($series) \(.measured_seconds) \(.seconds)"' \
    unfitted.json fitted.json >>points
done <<'SETS'
marenostrum5-nccl rails:hosts=16,bandwidth=200Gbps,host=dgx-h100,host.gpus=4
marenostrum5-mpi switch:hosts=60,bandwidth=200Gbps
leonardo-mpi switch:hosts=2048,bandwidth=100Gbps,host.adapters=4
SETS
awk -f "$root/benchmarks/machines/plot.awk" points >"$root/build/machines.svg"

quietly tutti calibrate --cluster "$h100" --output fitted.yaml \
  --measured="$data"/h100/{1-host-8-gpus,2-hosts-8-gpus,10-hosts-1-gpu}.log >/dev/null
validate fitted fitted.yaml "$data/h100/10-hosts-8-gpus.log"
printf '\n| Sizes | Cases | Mean error, unfitted | Worst | Mean error, fitted | Worst |\n|---|--:|--:|--:|--:|--:|\n'
jq -rs "$errors"' map(map(select(.ranks == 80)))
  | ["1 to 16 GiB", map(map(select(.bytes > 1e9)))], ["32 to 512 MiB", map(map(select(.bytes < 1e9)))]
  | [.[0], (.[1][0] | length), (.[1][] | mean, worst)] | row' h100.json fitted.json

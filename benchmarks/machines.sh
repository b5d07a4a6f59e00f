#!/usr/bin/env bash
# Predictions beside published runs of real machines: the first tables of docs/accuracy.md, its
# plot as build/machines.svg, and the table of docs/gpu-clusters.md. MEASUREMENTS names a folder with
# the files that the first page describes.
set -euo pipefail
if [[ -z ${MEASUREMENTS:-} ]]; then
  echo "machines: skipped; set MEASUREMENTS to the folder that docs/accuracy.md describes" >&2
  exit 0
fi
# shellcheck source=benchmarks/machines/common.sh
source benchmarks/machines/common.sh

# shellcheck disable=SC2016 # these are variables of jq
errors='def percent: (. * 1000 | round / 10 | tostring) + "%";
  def errors: map(.error | fabs) | sort;
  def middle: sort | (.[(length - 1) / 2 | floor] + .[length / 2 | floor]) / 2;
  def median: errors | middle | percent;
  def signed: map(.error) | middle | (if . < 0 then "−" else "+" end) + (fabs | percent);
  def mean: errors | add / length | percent;
  def worst: errors | last | percent;
  def band($above; $up_to): map(select(.bytes > pow(2; $above) and .bytes <= pow(2; $up_to)));
  def bands: band(-1; 16), band(16; 24), band(24; 29), band(29; 64);
  def row: "| " + (map(tostring) | join(" | ")) + " |";'

# band_row LABEL FILE...
band_row() {
  local label=$1
  shift
  jq -rs --arg name "$label" "$errors"' add
    | [$name, length, (bands | if length == 0 then "" else "\(median), \(signed)" end), worst] | row' "$@"
}

cases_to_fit >cases
bench-refit left-out <cases >left-out-keys
keys_without() { awk -v name="$1" '$1 == name { print $2 }' left-out-keys; }
printf '\n| Machine | Cases | To 64 KiB | To 16 MiB | To 512 MiB | Above | Worst |\n|---|--:|--:|--:|--:|--:|--:|\n'
while read -r name network cluster; do
  mv "$name.json" "$name.shipped"
  validate_machine "$name" "$cluster,network=$network$(keys_without "$name")"
  mv "$name.json" "$name.left-out"
  band_row "\`$name\`" "$name.left-out"
done < <(nvidia_machines)
# Its algorithms were forced, so it stands apart from the others.
rm marenostrum5-nccl.{left-out,shipped}
band_row "The first ten, each left out" ./*.left-out
band_row "The first ten, with the shipped constants" ./*.shipped

validate_machine amd-mi300x rails:hosts=2,bandwidth=400Gbps,host=mi300x,network=roce
band_row "\`amd-mi300x\`" amd-mi300x.json
# Bus bandwidths in GB/s at 8 GiB, from Oracle's guide.
awk 'BEGIN {
  print "collective,algorithm,ranks,bytes,seconds"
  split("623 89.7 62.5", alltoall); split("892 800 749", allreduce); size = 8 * 2^30
  for (racks = 1; racks <= 3; racks++) {
    ranks = 64 * racks; bytes = size * (ranks - 1) / ranks / 1e9
    printf "alltoall,nccl,%d,%.0f,%g\n", ranks, size, bytes / alltoall[racks]
    printf "allreduce,nccl,%d,%.0f,%g\n", ranks, size, 2 * bytes / allreduce[racks]
  } }' >gb200.csv
validate gb200 rails:hosts=48,bandwidth=400Gbps,host=gb200-nvl72,host.gpu_domain=16,network=roce gb200.csv
band_row "Oracle's GB200 guide" gb200.json

printf '\n| Runs | Cases | Mean error, left out | Worst | Mean error, shipped | Worst |\n|---|--:|--:|--:|--:|--:|\n'
jq -rn --slurpfile left_out <(cat ./*.left-out) --slurpfile shipped <(cat ./*.shipped) "$errors"'
  [$left_out, $shipped] | map(add)
  | ["Allreduce on one H100 host, from 2 MiB", map(map(select(.ranks == 8 and .chosen[:9] == "in-switch")))],
    ["Allgather and reduce-scatter on 80 H100s", map(map(select(.ranks == 80 and .chosen[:10] == "multi-ring" and .collective != "allreduce")))]
  | [.[0], (.[1][0] | length), (.[1][] | mean, worst)] | row'

# The header, and the rows of this many ranks.
polaris_rows() { awk -F, -v ranks="$1" 'NR == 1 || $3 == ranks' "$data/nccl/polaris.csv"; }
polaris_rows 8 >polaris-fit.csv
polaris_rows 32 >polaris-check.csv
cp "$data"/*-{fit,check}.csv .
for part in fit check; do cp "polaris-$part.csv" "polaris-left-out-$part.csv"; done
cluster_of() { nvidia_machines | awk -v name="$1" '$1 == name { print $3 ",network=" $2 }'; }

printf '\n| Runs | Ranks: fit → check | Cases | Median error, unfitted | Fitted | Mean | Worst |\n|---|---|--:|--:|--:|--:|--:|\n'
jq -r '.[] | "0 0 \(.measured_seconds) \(.seconds)"' ./*.left-out >points
while read -r series name cluster; do
  validate fitted_on "$cluster" "$name-fit.csv"
  validate unfitted "$cluster" "$name-check.csv"
  quietly tutti calibrate --cluster "$cluster" --measured "$name-fit.csv" --output fitted.yaml >/dev/null
  validate fitted fitted.yaml "$name-check.csv"
  jq -rs --arg name "$name" "$errors"' def ranks: map(.ranks) | unique | map(tostring) | join(", ");
    ["`\($name)`", "\(.[0] | ranks) → \(.[1] | ranks)", (.[1] | length, median), (.[2] | median, mean, worst)] | row' \
    fitted_on.json unfitted.json fitted.json
  [[ $series != - ]] || continue
  jq -rs --arg series "$series" 'keys[] as $panel | .[$panel][] | "\($panel) \($series) \(.measured_seconds) \(.seconds)"' \
    unfitted.json fitted.json >>points
done <<SETS
- polaris $(cluster_of polaris)
0 polaris-left-out $(cluster_of polaris)$(keys_without polaris)
1 marenostrum5-nccl $(cluster_of marenostrum5-nccl)
2 marenostrum5-mpi switch:hosts=60,bandwidth=200Gbps
3 leonardo-mpi switch:hosts=2048,bandwidth=100Gbps,host.adapters=4
SETS
awk -f "$root/benchmarks/machines/plot.awk" points >"$root/build/machines.svg"

h100=$(cluster_of h100)$(keys_without h100)
quietly tutti calibrate --cluster "$h100" --output fitted.yaml \
  --measured="$data"/h100/{1-host-8-gpus,2-hosts-8-gpus,10-hosts-1-gpu}.log >/dev/null
validate fitted fitted.yaml "$data/h100/10-hosts-8-gpus.log"
printf '\n| Sizes | Cases | Mean error, unfitted | Worst | Mean error, fitted | Worst |\n|---|--:|--:|--:|--:|--:|\n'
jq -rs "$errors"' map(map(select(.ranks == 80)))
  | ["1 to 16 GiB", map(map(select(.bytes > 1e9)))], ["32 to 512 MiB", map(map(select(.bytes < 1e9)))]
  | [.[0], (.[1][0] | length), (.[1][] | mean, worst)] | row' h100.left-out fitted.json

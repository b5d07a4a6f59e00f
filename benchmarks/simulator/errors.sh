#!/usr/bin/env bash
# Default predictions beside --exact, for each sampled algorithm on each kind of job. The jobs are
# just large enough to be sampled, since the exact runs take nearly all of the time.
# KEEP=FOLDER keeps the exact results there, and reuses them. Its errors.tsv then has every case.
set -euo pipefail
tutti=$PWD/build/bin/tutti
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
exact=$(realpath "${KEEP:-$work}")
cd "$work"

cat >sites.yaml <<'YAML'
version: 1
cluster:
  kind: graph
  bandwidth: 100Gbps
  hosts: ["a[0-249]", "b[0-149]"]
  switches: [left, right]
  links: [["a[0-249]", left], ["b[0-149]", right], [left, right, 3200Gbps, 20us]]
YAML

speed=bandwidth=100Gbps,latency=1us
declare -A jobs=(
  [switch]="switch:hosts=50,$speed --ranks-per-host 8 --late 77=300us"
  [ecmp]="leaf-spine:leaves=20,hosts_per_leaf=20,spines=5,routing=ecmp,$speed --placement random"
  [slow-cable]="fat-tree:k=12,degrade=host37:25%,$speed"
  [cyclic]="leaf-spine:leaves=10,hosts_per_leaf=10,spines=5,$speed --ranks-per-host 4 --placement cyclic --late 5=2ms"
  [torus]="torus:dims=8x8x7,$speed"
  [dragonfly]="dragonfly:groups=9,routers_per_group=8,hosts_per_router=6,$speed"
  [graph]=sites.yaml
)
cases=(
  'allreduce ring 8KiB' 'allreduce ring 64MiB' 'allreduce segmented-ring 128MiB'
  'allreduce binary-tree 256MiB' 'allreduce double-binary-tree 256MiB' 'allreduce direct 4KiB'
  'allreduce hierarchical 128MiB' 'allgather ring 4MiB' 'reduce-scatter ring 32MiB'
  'alltoall pairwise 64KiB' 'alltoall pairwise 64MiB' 'alltoall bruck 1MiB'
  'broadcast chain 16MiB' 'broadcast scatter-allgather 16MiB' 'broadcast pipelined-tree 1GiB'
  'broadcast hierarchical:segment=256KiB 128MiB' 'reduce chain 64MiB' 'reduce pipelined-tree 1GiB'
)

# compare JOB CLUSTER COLLECTIVE ALGORITHM SIZE: a line for a case that is an estimate.
compare() {
  local words kept=$exact/$1-$3-$4-$5.json
  read -ra words <<<"predict $3 --algorithms $4 --sizes $5 --format json --cluster $2"
  "$tutti" "${words[@]}" 2>/dev/null >"default-$$.json"
  [[ $(jq '.rows[0].exact' "default-$$.json") == false ]] || return 0
  [[ -s $kept ]] || "$tutti" "${words[@]}" --exact 2>/dev/null >"$kept"
  jq -rs --arg job "$1" 'map(.rows[0]) | [.[0].collective + " " + .[0].algorithm, $job, .[0].bytes,
    .[0].seconds / .[1].seconds - 1, .[0].error_estimate, .[0].simulated_messages / .[1].messages]
    | @tsv' "default-$$.json" "$kept"
}
export -f compare
export tutti exact

for job in "${!jobs[@]}"; do
  for case in "${cases[@]}"; do printf '%s\n' "$job" "${jobs[$job]}" "${case// /$'\n'}"; done
done | xargs -d '\n' -n 5 -P "$(nproc)" bash -ec 'compare "$@"' _ | sort >"$exact/errors.tsv"

printf '\n| Algorithm | Estimates | Mean error | Worst error | On | Within the stated error |\n'
echo '|---|--:|--:|--:|---|--:|'
awk -F '\t' '
  function add(key) {
    count[key]++
    sum[key] += error
    covered[key] += error <= $5
    if (error >= worst[key]) { worst[key] = error; where[key] = $2 }
  }
  { error = $4 < 0 ? -$4 : $4; add($1); add("All") }
  END {
    for (key in count) {
      printf "| %s | %d | %.2f%% | %.2f%% | %s | %d |\n", key, count[key], 100 * sum[key] / count[key],
             100 * worst[key], where[key], covered[key]
    }
  }' "$exact/errors.tsv" >rows
grep -v '^| All ' rows | sort -t '|' -k 5,5gr | sed -n 1,4p
grep '^| All ' rows

#!/usr/bin/env bash
# How far untuned `auto` is from the best algorithm, in simulation: the geometric mean, over sizes,
# of its time over the best time. The rivals are all algorithms, and rings in topology order too.
set -euo pipefail
tutti=build/bin/tutti
notes=$(mktemp)
trap 'rm -f "$notes"' EXIT
fast=bandwidth=100Gbps,latency=1us
collectives=(allreduce reduce broadcast allgather reduce-scatter gather scatter alltoall)

# Name, ranks per host, placement, cluster.
jobs=(
  "2:1 leaf-spine, 16 hosts × 4, block|4|block|leaf-spine:leaves=4,hosts_per_leaf=4,spines=2,$fast"
  "2:1 leaf-spine, 16 hosts × 4, cyclic|4|cyclic|leaf-spine:leaves=4,hosts_per_leaf=4,spines=2,$fast"
  "4:1 leaf-spine, 40 hosts, random|1|random|leaf-spine:leaves=5,hosts_per_leaf=8,spines=2,$fast"
  "fat tree, 54 hosts|1|block|fat-tree:k=6,bandwidth=400Gbps,latency=500ns"
  "6 × 6 torus|1|block|torus:dims=6x6,bandwidth=50Gbps,latency=500ns"
  "10 Gb/s Ethernet, 5 hosts × 6|6|block|switch:hosts=5,bandwidth=10Gbps,latency=25us"
  "one host, 16 ranks|16|block|switch:hosts=1,$fast"
)

rivals() {
  case $1 in
    allreduce) echo ring:order=topology segmented-ring:order=topology ;;
    reduce) echo chain:order=topology ;;
    broadcast) echo chain:order=topology scatter-allgather:order=topology ;;
    allgather | reduce-scatter) echo ring:order=topology ;;
  esac
}

# ratio COLLECTIVE RANKS_PER_HOST PLACEMENT CLUSTER
ratio() {
  local algorithm sizes=512B..16MiB
  case $1 in allreduce | reduce | broadcast) sizes=8B..16MiB ;; esac
  for algorithm in auto all $(rivals "$1"); do
    "$tutti" predict "$1" --ranks-per-host "$2" --placement "$3" --cluster "$4" \
      --algorithms "$algorithm" --sizes "$sizes" --factor 8 --format json 2>"$notes" || {
      cat "$notes" >&2
      exit 1
    }
  done | jq -s '[.[].rows[] | select(.seconds)] | group_by(.bytes)
    | map((.[] | select(.algorithm == "auto").seconds) / (map(.seconds) | min) | log)
    | add / length | exp'
}

echo "Untuned \`auto\` over the best algorithm, geometric mean over sizes up to 16 MiB."
echo
printf '| Job | Target |'
printf ' %s |' "${collectives[@]}"
printf '\n|---|---|'
printf -- '---|%.0s' "${collectives[@]}"
for job in "${jobs[@]}"; do
  IFS='|' read -r name ranks_per_host placement cluster <<<"$job"
  printf '\n| %s | ≤ 1.25 |' "$name"
  for collective in "${collectives[@]}"; do
    measured=$(ratio "$collective" "$ranks_per_host" "$placement" "$cluster")
    LC_ALL=C printf ' %.2f |' "$measured"
  done
done
echo

#!/usr/bin/env bash
# Real jobs between network namespaces: what encryption costs beside the peers, which send in the
# clear, and what several adapters gain beside their prediction. Variables narrow it:
#   SIZES=8,1MiB CONGESTION=bbr ADAPTERS= benchmarks/network.sh
set -euo pipefail

sizes=${SIZES-8,1KiB,64KiB,1MiB,16MiB,64MiB}
export PATH=$PWD/build/bin:$PATH:/usr/sbin

# Two hosts on a cable that is not shaped, with a core each.
on_two_hosts() {
  local host folder=/run/bench
  mount -t tmpfs none /run
  mkdir "$folder"
  for host in 1 2; do ip netns add "10.0.0.$host"; done
  ip link add eth0 netns 10.0.0.1 type veth peer eth0 netns 10.0.0.2
  for host in 1 2; do
    ip -n "10.0.0.$host" address add "10.0.0.$host/24" dev eth0
    ip -n "10.0.0.$host" link set eth0 up
    ip -n "10.0.0.$host" link set lo up
    ip -n "10.0.0.$host" route replace 10.0.0.0/24 dev eth0 congctl "${CONGESTION:-reno}"
  done
  cat >"$folder/rsh" <<'END'
host=$1
shift
exec nsenter --net="/run/netns/$host" unshare -u sh -c "hostname second; $*"
END
  cat >"$folder/pinned" <<'END'
exec taskset -c "$OMPI_COMM_WORLD_RANK" "$@"
END
  export OMPI_MCA_plm_rsh_agent="sh $folder/rsh" PRTE_MCA_plm_ssh_agent="sh $folder/rsh"
  nsenter --net=/run/netns/10.0.0.1 mpirun.openmpi --allow-run-as-root --host 10.0.0.1,10.0.0.2 \
    --bind-to none --mca pml ob1 --mca btl tcp,self -x PATH -x LD_LIBRARY_PATH="${LD_LIBRARY_PATH:-}" \
    -x TUTTI_RENDEZVOUS=10.0.0.1:5000 -x TUTTI_TOKEN=benchmark -x TUTTI_INTERFACE=eth0 \
    sh "$folder/pinned" bench-transports tcp "Open MPI" "$folder" "$1" allreduce gloo plain
}

if [[ -n $sizes ]]; then
  printf '### float32 allreduce between two namespaces, in µs\n\n'
  echo '| Size | Encrypted | Plain | Rate, of plain | Open MPI | Gloo |'
  echo '|--:|--:|--:|--:|--:|--:|'
  export -f on_two_hosts
  unshare -Urnm bash -ec "on_two_hosts $sizes" </dev/null | awk -F '\t' '
    function size_text(b) { return b >= 1048576 ? b / 1048576 " MiB" : b >= 1024 ? b / 1024 " KiB" : b " B" }
    NF == 8 { micros[$5] = $6 * 1e6 }
    $5 == "plain" {
      printf "| %s | %.1f | %.1f | %.0f%% | %.1f | %.1f |\n", size_text($4), $7 * 1e6, micros["plain"],
        $8 * 100, micros["Open MPI"], micros["Gloo"]
    }'
fi

if [[ -n ${ADAPTERS-yes} ]]; then
  printf '\n### An 8 MiB allreduce on 4 emulated hosts, at 50 Mbit/s an adapter\n\n'
  echo '| Adapters | Algorithm | Measured, ms | Predicted, ms | Error |'
  echo '|--:|---|--:|--:|--:|'
  for case in 1:auto 4:auto 4:multi-ring 4:ring; do
    adapters=${case%:*}
    cluster=switch:hosts=4,bandwidth=50Mbps,efficiency=0.9564,host.adapters=$adapters,host.stripe=$adapters
    flags=(allreduce --sizes 8MiB --algorithms "${case#*:}" --format json)
    {
      tutti launch --emulate --cluster "$cluster" --no-label -- \
        tutti bench "${flags[@]}" --warmup 1 --iters 2 </dev/null
      tutti predict "${flags[@]}" --cluster "$cluster"
    } | jq -rs --arg adapters "$adapters" 'map(.. | objects | select(.seconds? and .algorithm?)) as [$real, $predicted]
      | "| \($adapters) | \($real.chosen // $real.algorithm) | \($real.seconds * 1e3 | round)"
        + " | \($predicted.seconds * 1e3 | round) | \(($predicted.seconds / $real.seconds - 1) * 1e3 | round / 10)% |"'
  done
fi

#!/usr/bin/env bash
# What --cache and --distributed gain on a sweep, and how much work rank 0 has for each simulation.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
tutti=$PWD/build/bin/tutti
cd "$work"
mpirun=(mpirun.openmpi --allow-run-as-root --mca btl 'self,vader')

cat >sweep.yaml <<END
cluster: {kind: fat-tree, hosts: 96, radix: 16, bandwidth: 100Gbps, routing: ecmp, fail: 2%}
sweep:
  oversubscription: [1, 2, 3]
  cluster.seed: [$(seq -s, 100)]
studies:
  - {collective: allreduce, algorithms: ring, sizes: 16MiB, job: {placement: random}}
END
run=("$tutti" run sweep.yaml --format csv)

# row NAME COMMAND...: each must print what the first printed.
row() {
  /usr/bin/time -f '%e %U %S' -o usage "${@:2}" >rows 2>log
  [[ -f expected ]] || cp rows expected
  cmp rows expected
  awk -v name="$1" -v cache="$(sed -n 's/^tutti: cache: //p' log)" \
    '{ printf "| %s | %.2f s | %.2f s | %s |\n", name, $1, $2 + $3, cache }' usage
}

echo '| 300 variants | Time | CPU | Cache |'
echo '|---|--:|--:|---|'
row 'one core' "${run[@]}" --jobs 1
half=$(awk '{ print $1 / 2 }' usage)
row 'two ranks of one core, under mpirun' "${mpirun[@]}" -np 2 "${run[@]}" --jobs 1 --distributed
timeout --foreground -s KILL "$half" "${run[@]}" --jobs 1 --cache cache &>/dev/null || true
row 'one core, after SIGKILL halfway' "${run[@]}" --jobs 1 --cache cache
row 'again' "${run[@]}" --jobs 1 --cache cache

# Bash's `times` cannot tell a process from its workers, but /proc can until the process is reaped.
cat >own_time.py <<'END'
import os, subprocess, sys
child = subprocess.Popen(sys.argv[1:], close_fds=False)
os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
if os.environ["OMPI_COMM_WORLD_RANK"] == "0":
    with open(f"/proc/{child.pid}/schedstat") as stat, open("own", "w") as own:
        own.write(stat.read())
sys.exit(child.wait())
END
echo
echo "| Ranks | Rank 0's own CPU time for each variant |"
echo '|--:|--:|'
for ranks in 2 8; do
  "${mpirun[@]}" --oversubscribe -np "$ranks" python3 own_time.py "${run[@]}" --jobs 1 --distributed >rows 2>log
  cmp rows expected
  awk -v ranks="$ranks" '{ printf "| %d | %.2f ms |\n", ranks, $1 / 300 / 1e6 }' own
done

#!/usr/bin/env bash
# What large clusters cost: building them, static bisection, and importing files of growing size.
set -euo pipefail
tutti=$PWD/build/bin/tutti
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# measure ARGUMENTS...: prints the CPU seconds and the peak megabytes of the fastest of three runs.
measure() {
  local TIMEFORMAT='%3U %3S'
  for _ in 1 2 3; do
    { time /usr/bin/time -f %M -o memory "$tutti" "$@" >output 2>errors; } 2>seconds || {
      cat errors >&2
      exit 1
    }
    paste seconds memory | awk '{ printf "%.3f %.0f\n", $1 + $2, $3 / 1024 }'
  done | sort -g | sed -n 1p
}

# row TITLE ARGUMENTS...
row() {
  local usage
  usage=$(measure "${@:2}")
  echo "| $1 | ${usage/ / | } |"
}

echo '| Case | CPU s | MB |'
echo '|---|--:|--:|'
static=(bisection --method static --cluster)
row 'The command alone: 2 hosts' "${static[@]}" switch:hosts=2,bandwidth=100Gbps --rounds 1
row 'Build, place and route once: 4,096 hosts' \
  "${static[@]}" fat-tree:down=16x16x16,up=1x16x16,bandwidth=100Gbps --rounds 1
row 'Build, place and route once: 65,536 hosts' \
  "${static[@]}" fat-tree:k=64,bandwidth=100Gbps --rounds 1
row 'Static bisection, 100 rounds, 27,648-host fat tree' \
  "${static[@]}" fat-tree:k=48,bandwidth=100Gbps --rounds 100

# write FORMAT LEAVES: leaves of 32 hosts under 8 spines.
write() {
  awk -v format="$1" -v leaves="$2" '
    function port(number, kind, guid, far, name) {
      printf "[%d]\t\"%s-%016x\"[%d]\t\t# \"%s\" lid 1 4xHDR\n", number, kind, guid, far, name
    }
    BEGIN {
      if (format == "DOT") print "graph {"
      if (format == "YAML") printf "kind: graph\nhosts: n[0-%d]\nswitches: l[0-%d],s[0-7]\nlinks:\n", 32 * leaves - 1, leaves - 1
      for (l = 0; l < leaves; l++) {
        if (format == "ibnetdiscover") printf "Switch\t40 \"S-%016x\"\t\t# \"l%d\"\n", l + 8, l
        if (format == "Slurm") printf "SwitchName=l%d Nodes=", l
        for (i = 0; i < 40; i++) {
          name = i < 32 ? "n" (32 * l + i) : "s" (i - 32)
          if (format == "DOT") printf "%s -- l%d\n", name, l
          if (format == "YAML") printf "  - [%s, l%d]\n", name, l
          if (format == "Slurm" && i < 32) printf "%s%s", name, i < 31 ? "," : "\n"
          if (format == "ibnetdiscover" && i < 32) port(i + 1, "H", 32 * l + i, 1, name " HCA-1")
          if (format == "ibnetdiscover" && i >= 32) port(i + 1, "S", i - 32, l + 1, name)
        }
      }
      if (format == "Slurm") for (s = 0; s < 8; s++) printf "SwitchName=s%d Switches=l[0-%d]\n", s, leaves - 1
      if (format == "DOT") print "}"
    }' >cluster
}

printf '\n| Import | 8,192 hosts, CPU s | 131,072 hosts, CPU s | File size grows | Time grows |\n'
echo '|---|--:|--:|--:|--:|'
for format in ibnetdiscover Slurm DOT YAML; do
  for leaves in 256 4096; do
    write "$format" "$leaves"
    usage=$(measure cluster --cluster cluster --set bandwidth=100Gbps --export dot)
    echo "$(wc -c <cluster) $usage"
  done | paste -s | awk -v format="$format" '{
    printf "| %s | %.2f | %.2f | %.1f× | %.1f× |\n", format, $2, $5, $4 / $1, $5 / $2 }'
done

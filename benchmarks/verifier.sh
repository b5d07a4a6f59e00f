#!/usr/bin/env bash
# How long `tutti verify` takes on two cores, and how many mutants it flags.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# row TARGET FLAGS...
row() {
  local target=$1 found
  shift
  /usr/bin/time -f '%e %U %S %M' -o "$work/usage" \
    build/bin/tutti verify "$@" --jobs 2 --format json >"$work/rows"
  found=$(jq -r '.rows | "\(map(.cases) | add) | "
    + (group_by(.verdict) | map("\(length) \(.[0].verdict // "skipped")") | join(", "))' "$work/rows")
  awk -v flags="$*" -v found="$found" -v target="$target" \
    '{ printf "| `%s` | %s | %.0f s | %.0f s | %.0f MB | %s |\n", flags, found, $1, $2 + $3, $4 / 1024, target }' \
    "$work/usage"
}

echo '| tutti verify | Cases | Verdicts | Time | CPU | Largest process | Target |'
echo '|---|--:|---|--:|--:|--:|---|'
row '60 s' --ranks 1..32
row '' --ranks 127..129
row '60 s, 2 GB' allreduce --algorithms ring --ranks 1024
echo
build/bin/test-mutation | grep '^|'

#!/usr/bin/env bash
# How long `tutti verify` takes on two cores, and how many mutants it flags.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# row NAME FLAGS...
row() {
  local name=$1 found
  shift
  /usr/bin/time -f '%e %U %S %M' -o "$work/usage" \
    build/bin/tutti verify "$@" --jobs 2 --format json >"$work/rows"
  found=$(jq -r '.rows | "\(map(.cases) | add) | "
    + (group_by(.verdict) | map("\(length) \(.[0].verdict)") | join(", "))' "$work/rows")
  awk -v name="$name" -v found="$found" -v algorithms="$(jq '.rows | length' "$work/rows")" \
    '{ printf "| %s | %s | %.0f s | %.1f s | %.0f MB |\n", name, found, $1, ($2 + $3) / algorithms, $4 / 1024 }' \
    "$work/usage"
}

echo '| tutti verify | Cases | Verdicts | Time | CPU an algorithm | Largest process |'
echo '|---|--:|---|--:|--:|--:|'
row 'the catalogue'
row "the tutorial's plug-in" --plugin build/lib/libtwo-shot.so --algorithms two-shot
row 'ring allreduce on 1,024 ranks' allreduce --algorithms ring --ranks 1024
echo
build/bin/test-mutation | grep '^|'

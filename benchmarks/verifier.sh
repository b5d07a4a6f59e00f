#!/usr/bin/env bash
# How long `tutti verify` takes on two cores, beside release 0.1, and how many mutants it flags.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

release="build-release"
if [[ ! -x $release/build/bin/tutti ]]; then
  mkdir -p "$release"
  git archive 302dc3f | tar -x -C "$release"
  cmake -S "$release" -B "$release/build" -G Ninja -DTUTTI_BUILD_TESTS=OFF -DTUTTI_WITH_MPI=OFF >&2
  ninja -C "$release/build" -j "$(nproc)" tutti >&2
fi

# row NAME BUILD FLAGS...
row() {
  local name=$1 build=$2 found
  shift 2
  /usr/bin/time -f '%e %U %S %M' -o "$work/usage" \
    "$build/bin/tutti" verify "$@" --jobs 2 --format json >"$work/rows"
  found=$(jq -r '.rows | "\(map(.cases) | add) | "
    + (group_by(.verdict) | map("\(length) \(.[0].verdict)") | join(", "))' "$work/rows")
  awk -v name="$name" -v found="$found" -v algorithms="$(jq '.rows | length' "$work/rows")" \
    '{ printf "| %s | %s | %.0f s | %.1f s | %.0f MB |\n", name, found, $1, ($2 + $3) / algorithms, $4 / 1024 }' \
    "$work/usage"
}

echo '| tutti verify | Cases | Verdicts | Time | CPU an algorithm | Largest process |'
echo '|---|--:|---|--:|--:|--:|'
row 'the catalogue, release 0.1' "$release/build"
row 'the catalogue' build
row "the tutorial's plug-in" build --plugin build/lib/libtwo-shot.so --algorithms two-shot
row 'ring allreduce on 1,024 ranks' build allreduce --algorithms ring --ranks 1024
echo
build/bin/test-mutation | grep '^|'

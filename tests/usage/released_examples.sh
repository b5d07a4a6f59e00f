#!/usr/bin/env bash
# usage: released_examples.sh BUILD
# The examples and the plug-in of the release build unchanged against an installed copy, and work.
set -euo pipefail
project=$(realpath "$(dirname "${BASH_SOURCE[0]}")/release-0.1")
build=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

cmake --install "$build" --prefix "$work/usr" >/dev/null
cmake -S "$project" -B . -G Ninja -DCMAKE_PREFIX_PATH="$work/usr" >/dev/null
cmake --build .

set -x
PATH=$work/usr/bin:$PATH
[[ $(tutti launch -n 3 -- examples/example-word-count) == *'times 2'* ]]
for program in logistic stale; do
  [[ $("examples/example-$program-regression" switch:hosts=4,bandwidth=10Gbps) == *'of 1200 right'* ]]
done
RC_PARAMS='seed=1 max_success=10' examples/plugin/test-two-shot
plugin=(allreduce --plugin examples/plugin/libtwo-shot.so --algorithms two-shot --format json)
[[ $(tutti verify "${plugin[@]}" --ranks 1..6) == *'"verdict": "proved"'* ]]
[[ $(tutti predict "${plugin[@]}" --cluster switch:hosts=4,bandwidth=1Gbps) == *'"seconds"'* ]]

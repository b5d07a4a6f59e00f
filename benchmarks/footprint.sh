#!/usr/bin/env bash
# What a rank costs beside the user's buffers: memory, and processor time while it waits.
set -euo pipefail

# most RANKS TRANSPORT SCRIPT...: the largest figure that a rank of the test program prints.
most() {
  TUTTI_TRANSPORT=$2 build/bin/tutti launch -n "$1" --no-label -- build/bin/test-rank "${@:3}" |
    grep -v '^ok$' | sort -g | tail -n 1
}

# row WHAT TARGET SCRIPT...
row() {
  local tcp shm
  tcp=$(most 2 tcp "${@:3}")
  shm=$(most 2 shm "${@:3}")
  echo "| $1 | $tcp | $shm | $2 |"
}

echo "| The larger of 2 ranks | TCP | Shared memory | Target |"
echo "|---|--:|--:|---|"
row "Peak memory added by an allreduce of 1 GiB, KiB" "at most 16,384" large 1024
row "Peak memory added by a million calls of 8 B, KiB" "flat" many 1000000
row "Processor time over a wait of 3 s, s" "far below 3" dawdle 3

echo
for transport in tcp shm; do
  start=$(date +%s%N)
  finished=$(TUTTI_TRANSPORT=$transport build/bin/tutti launch -n 128 --no-label -- \
    build/bin/test-rank count 129 | grep -c '^ok$')
  echo "- $finished of 128 ranks start, allreduce and finish over $transport in" \
    "$((($(date +%s%N) - start) / 1000000)) ms."
done

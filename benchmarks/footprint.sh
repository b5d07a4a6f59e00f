#!/usr/bin/env bash
# What a rank costs beside the user's buffers: memory, and processor time while it waits.
set -euo pipefail

# most TRANSPORT SCRIPT...: the larger figure that two ranks of the test program print.
most() {
  TUTTI_TRANSPORT=$1 build/bin/tutti launch -n 2 --no-label -- build/bin/test-rank "${@:2}" |
    grep -v '^ok$' | sort -g | tail -n 1
}

# The milliseconds in which 128 ranks start, allreduce and finish.
crowd() {
  local start finished
  start=$(date +%s%N)
  finished=$(TUTTI_TRANSPORT=$1 build/bin/tutti launch -n 128 --no-label -- build/bin/test-rank count 129 |
    grep -c '^ok$')
  ((finished == 128)) || { echo "footprint: only $finished ranks finished over $1" >&2 && exit 1; }
  echo $((($(date +%s%N) - start) / 1000000))
}

# row WHAT FUNCTION [SCRIPT...]
row() {
  local tcp shm
  tcp=$("$2" tcp "${@:3}")
  shm=$("$2" shm "${@:3}")
  echo "| $1 | $tcp | $shm |"
}

echo "| Cost | TCP | Shared memory |"
echo "|---|--:|--:|"
row "Peak memory added by an allreduce of 1 GiB, KiB" most large 1024
row "Peak memory added by a million calls of 8 B, KiB" most many 1000000
row "Processor time over a wait of 3 s, s" most dawdle 3
row "128 ranks start, allreduce and finish, ms" crowd

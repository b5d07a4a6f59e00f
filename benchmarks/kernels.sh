#!/usr/bin/env bash
# The sum kernels beside memcpy: medians of five interleaved repetitions.
set -euo pipefail

echo '| Kernel | Buffer | Read + written, GB/s | Of memcpy |'
echo '|---|--:|--:|--:|'
build/bin/bench-kernels --benchmark_repetitions=5 --benchmark_min_time=0.2 \
  --benchmark_enable_random_interleaving=true --benchmark_format=json | jq -r '
  [.benchmarks[] | select(.aggregate_name == "median") | (.run_name | split("/")) as [$kernel, $size]
   | {$kernel, size: ($size | tonumber), rate: .bytes_per_second}]
  | group_by(.size)[] | (.[] | select(.kernel == "memcpy").rate) as $memcpy
  | sort_by(.kernel) | reverse[]
  | "| \(.kernel) | \(if .size < 1e6 then "\(.size / 1024) KiB" else "\(.size / 1048576) MiB" end)"
    + " | \(.rate / 1e8 | round / 10) | \(.rate / $memcpy * 100 | round)% |"'

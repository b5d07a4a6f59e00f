#!/usr/bin/env bash
# Predicted training steps beside published runs, as in docs/accuracy.md, and the defaults of
# host.gpu_compute fitted again. MEASUREMENTS names the folder that the page describes. Arguments
# name the parts to run: refit left-out small memory.
set -euo pipefail
if [[ -z ${MEASUREMENTS:-} ]]; then
  echo "training: skipped; set MEASUREMENTS to the folder that docs/accuracy.md describes" >&2
  exit 0
fi
PATH=$PWD/build/bin:$PATH python3 benchmarks/training/published.py "$MEASUREMENTS/training" "$@"

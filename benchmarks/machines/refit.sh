#!/usr/bin/env bash
# Fits the constants of NCCL's model anew, and writes them to sim/formats/host/nccl_fitted.inc. Run it
# in the root of a checkout after ./dev build, and build again afterwards.
set -euo pipefail
: "${MEASUREMENTS:?set it to the folder that docs/accuracy.md describes}"
# shellcheck source=benchmarks/machines/common.sh
source benchmarks/machines/common.sh
cases_to_fit >cases
bench-refit all <cases >fitted.inc
cp fitted.inc "$root/sim/formats/host/nccl_fitted.inc"
cat fitted.inc

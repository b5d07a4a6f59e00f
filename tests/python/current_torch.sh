#!/usr/bin/env bash
# usage: current_torch.sh BUILD
# Runs the backend's tests on a current PyTorch: that of TORCH_PYTHON, an interpreter of the version
# that the package was built for, or else conda-forge's, which micromamba installs into BUILD.
set -euo pipefail
tests=$(realpath "$(dirname "${BASH_SOURCE[0]}")")
build=$(realpath "$1")
python=${TORCH_PYTHON:-$build/current-torch/bin/python}

if [[ -z ${TORCH_PYTHON:-} && ! -x $python ]]; then
  command -v micromamba >/dev/null || { echo "install micromamba, or set TORCH_PYTHON" >&2 && exit 1; }
  version=$(basename "$build"/python/tutti/_real.*.so | sed -E 's/.*cpython-3([0-9]+).*/3.\1/')
  micromamba create -y -q -p "$build/current-torch" -c conda-forge "python=$version" \
    'pytorch=2.13.*=cpu_generic*' numpy pytest
fi
PYTHONPATH=$build/python "$python" -B -m pytest -q "$tests/test_torch.py"

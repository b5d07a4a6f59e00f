#!/usr/bin/env bash
# usage: installed.sh PYTHON
# Installs the committed tree into fresh virtual environments, from a wheel and from a git URL, and
# uses each outside the checkout. The environments see the system's setuptools, so no index is needed.
set -euo pipefail
root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
python=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
unset PYTHONPATH
offline=(--quiet --no-index --no-build-isolation)
# The two builds are in different folders, and share what they compile.
export CMAKE_CXX_COMPILER_LAUNCHER=ccache CCACHE_NOHASHDIR=1 CCACHE_BASEDIR=$work TMPDIR=$work
unset CCACHE_DEPEND # in that mode, a unity build in a new folder never hits the cache

cat >use.py <<'END'
import array, sys, tutti
assert tutti.__file__.startswith(sys.prefix), tutti.__file__
rows = tutti.predict("allreduce", cluster="switch:hosts=4,bandwidth=10Gbps", sizes="1MiB").rows
ones = array.array("f", [1])
tutti.connect().allreduce(ones)
print(len(rows) > 0, ones[0])
END

use() {
  PATH=$work/$1/bin:$PATH TUTTI_CLUSTER=switch:hosts=2,bandwidth=10Gbps \
    tutti launch -n 2 --no-label -- python use.py | diff - <(printf 'True 2.0\nTrue 2.0\n')
  echo "from $1: it predicts and runs"
}

git clone --quiet "$root" checkout
"$python" -m pip wheel "${offline[@]}" --wheel-dir wheels ./checkout
rm -rf checkout
"$python" -m venv wheel
wheel/bin/pip install "${offline[@]}" wheels/tutti-*.whl
use wheel

"$python" -m venv --system-site-packages git
git/bin/pip install "${offline[@]}" "git+file://$root"
use git

#!/usr/bin/env bash
# check.sh passes a small, clean tree, and finds each fault that is added to it.
set -euo pipefail
check=$(realpath "$(dirname "${BASH_SOURCE[0]}")/check.sh")
tree=$(mktemp -d)
trap 'rm -rf "$tree"' EXIT
cd "$tree"
mkdir -p sim/{engine,run/deep,model/include/tutti} real/job tests
echo '#include <simgrid/s4u.hpp>' >sim/engine/engine.hpp
echo '#include "sim/engine/engine.hpp"' >sim/model/include/tutti/cluster.hpp
printf '#include <tutti/cluster.hpp>\nTask run(Channel channel) {\n' >sim/run/deep/run.cpp
touch sim/run/run.hpp
echo '#include "sim/run/run.hpp"' >real/job/job.hpp
"$check" .

# expect_fault MESSAGE FILE LINE
expect_fault() {
  local output
  echo "$3" >"$2"
  if output=$("$check" . 2>&1) || [[ $output != *"$1"* ]]; then
    echo "'$3' in $2 should fail with '$1', but gave: $output" >&2
    exit 1
  fi
  rm "$2"
}

expect_fault 'form a cycle' sim/engine/bad.cpp '#include "sim/run/run.hpp"'
expect_fault 'form a cycle' sim/engine/bad.cpp '#include <tutti/cluster.hpp>'
expect_fault 'form a cycle' sim/run/bad.cpp '#include "real/job/job.hpp"'
expect_fault 'may include SimGrid' sim/run/bad.cpp '#include <simgrid/s4u/Engine.hpp>'
expect_fault 'may include SimGrid' tests/bad.cpp '#include "xbt/log.h"'
expect_fault 'more than one coroutine' real/job/bad.cpp 'Task run(Channel channel) {'

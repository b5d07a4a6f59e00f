#!/usr/bin/env bash
# An operator that would truncate its elements still compiles, with a warning; others get none.
set -euo pipefail
root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")

# messages_for INCLUDE_FLAG PARAMETER_TYPE
messages_for() {
  "${CXX:-c++}" -std=c++20 -Wpedantic -Werror "$1" "$root/algorithms/include" -c -o /dev/null -x c++ - 2>&1 <<END
#include <tutti/communicator.hpp>
void reduce(const tutti::Communicator& world, std::vector<float>& data) {
  world.allreduce(data, []($2 a, $2 b) { return a + b; });
}
END
}

for flag in -I -isystem; do
  messages=$(messages_for "$flag" int)
  [[ $messages == *truncates* ]] || { echo "no warning with $flag: $messages" >&2 && exit 1; }
done
messages=$(messages_for -I double)
[[ -z $messages ]] || { echo "$messages" >&2 && exit 1; }

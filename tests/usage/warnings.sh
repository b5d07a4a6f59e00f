#!/usr/bin/env bash
# An operator that would truncate its elements does not compile; others get no message.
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
  if messages=$(messages_for "$flag" int); then echo "it compiles with $flag" >&2 && exit 1; fi
  [[ $messages == *truncates* ]] || { echo "no reason with $flag: $messages" >&2 && exit 1; }
done
messages=$(messages_for -I double)
[[ -z $messages ]] || { echo "$messages" >&2 && exit 1; }

#!/usr/bin/env bash
# The first compile error for a common mistake names it, and calls that resemble one still compile.
set -euo pipefail
root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")

errors_for() {
  "${CXX:-c++}" -std=c++20 -I "$root/algorithms/include" -fsyntax-only -x c++ - 2>&1 <<END | grep 'error:' || true
#include <tutti/communicator.hpp>
void use(const tutti::Communicator& world, std::vector<float>& data, const std::vector<float>& fixed,
         std::vector<bool>& bits, std::string& text, float* pointer, std::size_t count) {
  $1
}
END
}

# expect MESSAGE CALL...: the compiler gives no other error.
expect() {
  local message=$1 errors
  shift
  errors=$(errors_for "$(printf '%s;\n' "$@")")
  if [[ $errors != *"$message"* ]] || grep -v -F "$message" <<<"$errors"; then
    echo "not just '$message' for: $*" >&2
    exit 1
  fi
}

expect 'pass std::span{pointer, count}' 'world.allreduce(pointer, count, tutti::sum)' \
  'world.broadcast(pointer, count, 0)' 'auto p = world.iallreduce(pointer, pointer, 3, tutti::sum)' \
  'world.send(pointer, 3, 1)' 'world.recv(data.data(), 3, 1)' 'world.allgather(pointer, count, pointer)'
expect 'a string stands in place of the options' 'world.allreduce(data, tutti::sum, "ring")' \
  'world.broadcast(data, 0, "chain")' 'world.alltoall(fixed, data, text)' \
  'auto p = world.ireduce(data, tutti::sum, 0, "chain")' 'world.allgather(1, "ring")'
expect 'const data' 'world.allreduce(fixed, tutti::sum)' 'world.broadcast(fixed, 0)' \
  'world.recv(fixed, 0)' 'world.allgather(data, std::span{fixed})'
expect 'std::vector<bool> packs' 'world.allreduce(bits, tutti::logical_or)' 'world.allgather(true, bits)'

errors=$(errors_for 'world.broadcast(bits, 0); world.send(bits, 0); world.allreduce(bits, tutti::concatenate);
  world.allgather(text, text); world.alltoall(text, text); auto all = world.allgather(text);
  world.broadcast(text, count); world.allreduce(text, tutti::concatenate); world.send(fixed, 0);
  world.allreduce(data, [](auto a, auto b) { return a + b; }); world.send("hello", 1);')
[[ -z $errors ]] || { echo "$errors" >&2 && exit 1; }

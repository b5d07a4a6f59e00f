#!/usr/bin/env bash
# usage: tidy.sh UNIT
# Runs clang-tidy on one built translation unit: a source file, or the file that joins a folder's.
# It is skipped if it has passed with the same text, headers, flags and configuration.
set -euo pipefail
unit=$(realpath "$1")
passed=${XDG_CACHE_HOME:-$HOME/.cache}/tutti/tidy
mkdir -p "$passed"

# The configuration is that of the folder whose files are in the unit, with all that it inherits.
source=$unit
[[ $unit != */Unity/* ]] || source=$(sed -n 's/^#include "\(.*\)"/\1/p' "$unit" | sed -n 1p)
config=$(clang-tidy-19 -p build --dump-config "$source" | grep -vx "\.\.\.")

# A file that several targets compile is checked with the flags of the first.
database=$(mktemp -d)
trap 'rm -rf "$database"' EXIT
jq --arg unit "$unit" 'map(select(.file == $unit))[:1]' build/compile_commands.json >"$database/compile_commands.json"
object=$(jq -r '.[].command' "$database/compile_commands.json" | sed -n 's/.* -o \([^ ]*\) .*/\1/p')
if [[ -z $object ]]; then
  echo "$1 is not part of the build" >&2
  exit 1
fi

key=$({
  clang-tidy-19 --version
  echo "$config"
  cat "$0" "$database/compile_commands.json"
  cd build
  ninja -t deps "$object" | sed -n 's/^    //p' | xargs -d '\n' cat
} | sed "s|$PWD||g" | sha256sum | cut -d ' ' -f 1)
[[ -e $passed/$key ]] && exit 0

if ! output=$(clang-tidy-19 -p "$database" --config="$config" --quiet --extra-arg=-w "$unit" 2>&1); then
  echo "$output" >&2
  exit 1
fi
touch "$passed/$key"

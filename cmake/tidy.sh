#!/usr/bin/env bash
# Runs clang-tidy on one built source file, unless it has passed with the same text and headers.
set -euo pipefail
source=$1
passed=${XDG_CACHE_HOME:-$HOME/.cache}/tutti/tidy
mkdir -p "$passed"

object=$(ninja -C build -t query "$PWD/$source" 2>/dev/null | grep -m 1 '\.o$' | xargs) || true
key=
if [[ $object ]]; then
  key=$({
    clang-tidy-19 --version
    cat .clang-tidy "$source"
    cd build
    ninja -t deps "$object" | sed -n 's/^    //p' | grep -v '^/usr/' | xargs -r -d '\n' cat
  } | sha256sum | cut -d ' ' -f 1)
  [[ -e $passed/$key ]] && exit 0
fi

if ! output=$(clang-tidy-19 -p build --quiet --extra-arg=-w "$source" 2>&1); then
  echo "$output" >&2
  exit 1
fi
[[ -z $key ]] || touch "$passed/$key"

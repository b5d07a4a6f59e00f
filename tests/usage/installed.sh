#!/usr/bin/env bash
# usage: installed.sh BUILD [install|package|fetch]
# Far from the checkout, the command runs a shipped scenario and launches the program of docs/api.md.
set -euo pipefail
root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
build=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

mkdir consumer
cp "$root/tests/usage/consumer/CMakeLists.txt" consumer
sed -n '/^\/\/ hello.cpp$/,/^```$/p' "$root/docs/api.md" | sed '$d' >consumer/hello.cpp

prefix=$work/usr
options=(-DCMAKE_PREFIX_PATH="$prefix")
case ${2:-install} in
  install) cmake --install "$build" --prefix "$prefix" >/dev/null ;;
  package)
    cpack --config "$build/CPackConfig.cmake" -B "$work"
    dpkg-deb --extract tutti_*.deb "$work"
    ;;
  fetch)
    export CMAKE_CXX_COMPILER_LAUNCHER=ccache CCACHE_NOHASHDIR=1 CCACHE_BASEDIR=$work
    unset CCACHE_DEPEND # in that mode, a unity build in a new folder never hits the cache
    options=(-DURL="file://$root" -DTAG="$(git -C "$root" rev-parse HEAD)" -DTUTTI_UNITY=ON)
    # Unless it is asked for the command, it needs none of these.
    cmake -S consumer -B build -G Ninja "${options[@]}" \
      -DCMAKE_DISABLE_FIND_PACKAGE_{Boost,MPI,GTest,rapidcheck,CLI11,yaml-cpp}=ON >/dev/null
    cmake --build build
    options+=(-DTUTTI_WITH_SIMGRID=ON -DCMAKE_DISABLE_FIND_PACKAGE_{Boost,CLI11,yaml-cpp}"=OFF")
    prefix=$work/build/_deps/tutti-build
    ;;
esac
cmake -S consumer -B build -G Ninja "${options[@]}" >/dev/null
cmake --build build
programs=(build/hello)

if [[ ${2:-} != fetch ]]; then
  PKG_CONFIG_PATH=$(dirname "$(find "$prefix" -name tutti.pc)")
  export PKG_CONFIG_PATH
  read -ra flags < <(pkg-config --cflags --libs tutti)
  "${CXX:-c++}" -std=c++20 consumer/hello.cpp "${flags[@]}" \
    -Wl,-rpath,"$(pkg-config --variable=libdir tutti)" -o hello
  programs+=(./hello)
fi

expect() {
  local wanted=$1 output
  shift
  output=$("$@")
  [[ $output == *"$wanted"* ]] && return
  printf '%s\nprinted no "%s", but:\n%s\n' "$*" "$wanted" "$output" >&2
  exit 1
}

expect 'bisection' "$prefix/bin/tutti" run al-fares
for program in "${programs[@]}"; do
  expect '3 ranks' "$prefix/bin/tutti" launch -n 3 -- "$program"
  if ldd "$program" | grep -E 'simgrid|libmpi'; then
    echo "$program uses tutti::real alone, but loads the libraries above" >&2
    exit 1
  fi
done

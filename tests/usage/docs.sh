#!/usr/bin/env bash
# usage: docs.sh BUILD PAGE...
# Does what the pages show, each in a folder of its own:
#   - a block that starts with `# NAME.yaml`, `<!-- NAME.xml -->` or `// NAME.cpp` is saved, and a program is built and run;
#   - each `$ ` command of a console block is run, and must print the lines shown under it. There,
#     `...` stands for what is left out, and a measuring command's digits may differ. It must succeed,
#     unless the next command is `echo $?`, under which the page shows its status.
set -euo pipefail
root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
build=$(realpath "$1")
shift
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export PATH=$build/bin:$PATH
# The pages' plain mpirun must also work for root, and stay on this machine.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_pml=ob1 \
  OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo
failures=0
checks=0
status=0
held_failure=

fail() {
  printf '%s: %s\n' "$page" "$*" >&2
  failures=$((failures + 1))
}

build_and_run() {
  checks=$((checks + 1))
  "${CXX:-c++}" -std=c++20 "$1" -I"$root"/{algorithms,real,sim,sim/model,verify,scenarios}/include -L"$build/lib" \
    -Wl,-rpath,"$build/lib" -ltutti-{scenarios,verify,real,sim,topology,algorithms} -o "${1%.cpp}" ||
    fail "$1 does not build"
  "./${1%.cpp}" >/dev/null || fail "$1 fails"
}

# Blanks never matter, and numbers do not where they are measured.
plain() {
  if [[ $command =~ bench|calibrate|validate|rendezvous ]]; then
    sed -E 's/-?[0-9][0-9.,e+-]* ?([nµm]?s|[kMG]?B\/s)?/N/g'
  else
    cat
  fi | tr -s ' '
}

# A failure is held back until it is known whether the page asks for the status.
refuse_held_failure() {
  [[ -z $held_failure ]] || fail "$held_failure"
  held_failure=
}

run_command() {
  [[ $command ]] || return 0
  checks=$((checks + 1))
  local output line
  if [[ $command == 'echo $?' ]]; then
    [[ ${shown[*]} == "$status" ]] || fail "the status is $status, not '${shown[*]}'"
    held_failure=
  else
    refuse_held_failure
    status=0
    output=$(timeout 300 bash -o pipefail -c "$command" 2>&1 </dev/null) || status=$?
    ((status == 0)) || held_failure="'$command' exits with $status: $output"
    output=$(plain <<<"$output")
    for line in "${shown[@]}"; do
      line=$(plain <<<"${line%%...*}")
      [[ $output == *"${line% }"* ]] || fail "'$command' does not print: $line"
    done
  fi
  command=
  shown=()
}

for page in "$@"; do
  cd "$(mktemp -d -p "$work")"
  ln -s "$root/examples" .
  ln -s "$build" build
  block='' file='' command='' shown=()
  while IFS= read -r text; do
    if [[ $text == '```'* ]]; then
      run_command
      refuse_held_failure
      [[ $file != *.cpp ]] || ! grep -q 'int main' "$file" || build_and_run "$file"
      file=
      if [[ $block ]]; then block=; else block="opened ${text#???}"; fi
    elif [[ $block == opened* && $text =~ ^(#|//|\<!--)\ ([[:alnum:]_-]+\.[a-z]+)(\ --\>)?$ ]]; then
      block=saved
      file=${BASH_REMATCH[2]}
      : >"$file"
    elif [[ $file ]]; then
      printf '%s\n' "$text" >>"$file"
    elif [[ $block == *console ]]; then
      block=console
      if [[ $command == *\\ ]]; then
        command+=$'\n'$text
      elif [[ $text == '$ '* ]]; then
        run_command
        command=${text#??}
      else
        shown+=("$text")
      fi
    else
      block=${block:+other}
    fi
  done <"$page"
done

echo "$checks commands and programs, $failures failures"
((checks > 0 && failures == 0))

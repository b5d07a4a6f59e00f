#!/usr/bin/env bash
# usage: docs_faults.sh BUILD
# docs.sh accepts a command's failure only if the page shows that very status.
set -euo pipefail
build=$1
page=$(mktemp)
trap 'rm -f "$page"' EXIT

passes() {
  printf '%s\n' '```console' "$@" '```' >"$page"
  "$(dirname "${BASH_SOURCE[0]}")/docs.sh" "$build" "$page"
}

fails() { ! passes "$@"; }

passes '$ echo sorry; exit 2' sorry '$ echo $?' 2
fails '$ echo sorry; exit 2' sorry
fails '$ echo sorry; exit 2' sorry '$ true'
fails '$ echo sorry; exit 2' sorry '$ echo $?' 1
fails '$ false | echo sorry' sorry
fails '$ echo fine' sorry

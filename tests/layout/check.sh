#!/usr/bin/env bash
# usage: check.sh ROOT
# Fails on an include cycle between folders, on an include of SimGrid outside sim/engine/, and on two
# coroutines of one name, which link-time optimisation in g++ 12 may mix up.
set -euo pipefail
cd "$1"
status=0

files_in() { find "$@" -name '*.[ch]pp' 2>/dev/null | sort || true; }
mapfile -t sources < <(files_in algorithms real sim verify scenarios python)
mapfile -t others < <(files_in tests examples benchmarks)

# An include is an edge between the two folders in which the paths part, so it is checked at every
# depth. A folder's own files count as one more subfolder, and its installed headers as one.
folder_edges() {
  awk '
    BEGIN {
      for (i = 1; i < ARGC; i++) {
        name = ARGV[i]
        path_of[name] = name
        if (sub(/.*\/include\//, "", name)) path_of[name] = ARGV[i]
      }
    }
    /^ *# *include / {
      split($0, quoted, /[<">]/)
      if (!(quoted[2] in path_of)) next
      depth_a = split(FILENAME, a, "/")
      depth_b = split(path_of[quoted[2]], b, "/")
      a[depth_a] = b[depth_b] = "*"
      common = ""
      for (i = 1; a[i] == b[i] && a[i] != "include" && i < depth_a; i++) common = common a[i] "/"
      if (a[i] != b[i]) print common a[i], common b[i]
    }' "${sources[@]}" | sort -u
}

if ! folder_edges | tsort >/dev/null; then
  echo "the includes of the folders above form a cycle" >&2
  status=1
fi

if grep -E '^ *# *include *[<"](simgrid|xbt|smpi)[/.]' -H "${sources[@]}" "${others[@]}" |
  grep -v '^sim/engine/' >&2; then
  echo "only sim/engine/ may include SimGrid" >&2
  status=1
fi

if printf '%s\n' "${sources[@]}" | grep '\.cpp$' | xargs sed -nE 's/^(static )?Task (\w+)\(.*/\2/p' |
  sort | uniq -d | grep . >&2; then
  echo "each of these names more than one coroutine" >&2
  status=1
fi
exit "$status"

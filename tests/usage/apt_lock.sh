#!/usr/bin/env bash
# ./dev waits while another apt holds a lock, and stops at once for any other failure.
set -euo pipefail
dev=$(dirname "${BASH_SOURCE[0]}")/../../dev
mocks=$(mktemp -d)
trap 'rm -rf "$mocks"' EXIT

printf '#!/bin/sh\n' >"$mocks/dpkg-query"
printf '#!/bin/sh\nexec "$@"\n' >"$mocks/sudo"
cat >"$mocks/apt-get" <<'MOCK'
#!/bin/sh
echo "$2" >>"$CALLS"
[ "$(wc -l <"$CALLS")" -gt 1 ] && exit 0
echo "E: $FIRST_FAILURE" >&2
exit 100
MOCK
chmod +x "$mocks"/*
export PATH=$mocks:$PATH

CALLS=$mocks/locked FIRST_FAILURE="Could not get lock /var/lib/apt/lists/lock" "$dev" launchers
[[ $(xargs <"$mocks/locked") == "update update install" ]]

if CALLS=$mocks/broken FIRST_FAILURE="Malformed entry" "$dev" launchers 2>"$mocks/errors"; then
  exit 1
fi
[[ $(xargs <"$mocks/broken") == update ]]
grep -q "Malformed entry" "$mocks/errors"

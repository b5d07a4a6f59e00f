#!/usr/bin/env bash
# ./dev demo shows the output of CMake and the compiler only if they fail.
set -euo pipefail
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
mkdir -p "$copy"/{mocks,build/bin}
cp "$(dirname "${BASH_SOURCE[0]}")/../../dev" "$copy"
cd "$copy"

printf '#!/bin/sh\nprintf installed\n' >mocks/dpkg-query
printf '#!/bin/sh\necho the answer\n' >build/bin/tutti
for tool in cmake ninja; do
  cat >"mocks/$tool" <<MOCK
#!/bin/sh
echo "[1/2] chatter of $tool"
[ "\$FAILING" != $tool ]
MOCK
done
chmod +x mocks/* build/bin/tutti
export PATH=$copy/mocks:$PATH

output=$(FAILING=none ./dev demo 2>&1)
[[ $output == *"the answer" && $output != *chatter* ]]

for tool in cmake ninja; do
  if output=$(FAILING=$tool ./dev demo 2>&1); then exit 1; fi
  [[ $output == *"chatter of $tool" ]]
done

#!/usr/bin/env bash
# usage: debian13.sh FOLDER
# Runs the demo, the tests and the check of the packages on the committed tree, in a fresh Debian 13
# root that it makes in FOLDER. Among those tests, the shipped scenarios must give the numbers of
# Debian 12 within 1e-6. It needs root.
set -euo pipefail
checkout=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
root=$(realpath -m "$1")
# Only compiled files are kept from one run to the next.
cache=${XDG_CACHE_HOME:-$HOME/.cache}/tutti/debian13

if [[ -e $root && ! -e $root/tutti-test-root ]]; then
  echo "$root exists, and this script did not make it" >&2
  exit 2
fi
rm -rf --one-file-system "$root"
mkdir -p "$root/src/tutti" "$root/old" "$root/ccache" "$cache"
touch "$root/tutti-test-root"
debootstrap --variant=minbase trixie "$root" >/dev/null
cp /etc/hosts "$root/etc/hosts"
git -c safe.directory='*' clone --quiet --no-hardlinks "$checkout" "$root/src/tutti"

# The mounts end with their namespace. Under chroot the kernel would refuse the tests' own namespaces.
unshare --mount bash -es "$root" "$cache" <<'INSIDE'
mount --bind "$1" "$1"
cd "$1"
for folder in dev proc sys; do mount --rbind "/$folder" "$folder"; done
mount --bind "$2" ccache
pivot_root . old
cd /src/tutti
hash -r
umount --lazy /old
exec env -i HOME=/root PATH=/usr/sbin:/usr/bin LANG=C.UTF-8 CCACHE_DIR=/ccache WERROR=ON \
  bash -c './dev demo && ./dev test && ./dev check packages' </dev/null
INSIDE

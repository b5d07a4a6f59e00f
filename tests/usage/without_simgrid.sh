#!/usr/bin/env bash
# usage: without_simgrid.sh BUILD
# In a build without SimGrid, all that needs no simulator works, and the rest says why it cannot.
set -euxo pipefail
build=$(realpath "$1")
PATH=$build/bin:$PATH
cluster=(--cluster 'switch:hosts=4,bandwidth=1Gbps')

[[ $(ldd "$build"/bin/tutti "$build"/lib/*.so) != *libsimgrid* ]]
[[ $(tutti launch -n 2 -- tutti bench allreduce --sizes 1KiB --format json) == *'"wrong": 0'* ]]
[[ $(tutti launch -n 2 -- tutti calibrate --sizes 8B..64KiB) == *'overhead:'* ]]
[[ $(timeout 2 tutti rendezvous || true) == 'listening on '* ]]
[[ $(tutti verify allreduce --algorithms ring --ranks 1..4) == *proved* ]]
[[ $(tutti cluster "${cluster[@]}") == *'4 hosts'* ]]
[[ $(tutti bisection "${cluster[@]}" --method static --format json) == *'"ebb_fraction": 1.0'* ]]
[[ $(tutti predict allreduce "${cluster[@]}" 2>&1 || echo "status $?") == *'without SimGrid'*'status 2' ]]

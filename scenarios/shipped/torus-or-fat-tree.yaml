version: 1
name: A torus or a fat tree for 64 hosts?
description: >
  Every cable has the same speed, and every host has one adapter. A torus favours traffic between
  neighbours, and a fat tree gives all pairs the same bandwidth.
sweep:
  - name: fat tree
    cluster: {kind: fat-tree, down: 8x8, up: 1x8, bandwidth: 100Gbps, latency: 500ns}
  - name: 4x4x4 torus
    cluster: {kind: torus, dims: 4x4x4, bandwidth: 100Gbps, latency: 500ns}
  - name: 8x8 torus
    cluster: {kind: torus, dims: 8x8, bandwidth: 100Gbps, latency: 500ns}
studies:
  - collective: allreduce
    algorithms: [ring, rabenseifner, swing]
    sizes: 1MiB
  - collective: alltoall
    algorithms: pairwise
    sizes: 16MiB
  - bisection: {rounds: 50}

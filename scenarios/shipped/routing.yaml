version: 1
name: ECMP or D-mod-k?
description: >
  A fat tree with full bisection on paper. ECMP hashes each flow onto a path, so flows collide by
  chance; D-mod-k picks the path by destination, which suits shifted patterns.
cluster:
  kind: leaf-spine
  leaves: 8
  hosts_per_leaf: 8
  spines: 8
  bandwidth: 100Gbps
  latency: 1us
sweep:
  routing: [dmodk, ecmp]
studies:
  - collective: alltoall
    algorithms: pairwise
    sizes: 16MiB
  - bisection: {pattern: ["stride:8", two-way], rounds: 50}

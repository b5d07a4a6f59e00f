version: 1
name: Which allreduce is fastest on 128 ranks?
description: >
  A 2:1 leaf-spine with four ranks per host, in block and in cyclic order.
cluster:
  kind: leaf-spine
  leaves: 4
  hosts_per_leaf: 8
  spines: 4
  bandwidth: 100Gbps     # per link and direction
  latency: 1us           # per link
job:
  ranks_per_host: 4
  placement: [block, cyclic]
studies:
  - collective: allreduce
    algorithms: all
    sizes: 8B..64MiB
  - bisection: {rounds: 100}

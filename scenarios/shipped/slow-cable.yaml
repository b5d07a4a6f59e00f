version: 1
name: What does one slow cable cost?
description: >
  One cable of 64 runs at a quarter of its speed, or has failed. Routes avoid a failed cable, but
  not a slow one.
cluster:
  kind: leaf-spine
  leaves: 4
  hosts_per_leaf: 8
  spines: 8
  bandwidth: 100Gbps
  latency: 1us
sweep:
  - {name: healthy}
  - {name: a slow uplink, degrade: {leaf0--spine0: 25%}}
  - {name: a failed uplink, fail: leaf0--spine0}
  - {name: a slow host cable, degrade: {host0--leaf0: 25%}}
studies:
  - collective: allreduce
    algorithms: [ring, rabenseifner]
    sizes: 16MiB
  - collective: alltoall
    algorithms: pairwise
    sizes: 16MiB

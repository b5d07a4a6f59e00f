version: 1
name: What does oversubscription cost?
description: >
  The same 32 hosts with 8, 4 and 2 spines: full bisection, 2:1 and 4:1. Allreduce can keep most of
  its traffic under each leaf; alltoall and random traffic cannot.
cluster:
  kind: leaf-spine
  leaves: 4
  hosts_per_leaf: 8
  spines: 8
  bandwidth: 100Gbps
  latency: 1us
sweep:
  spines: [8, 4, 2]
studies:
  - collective: allreduce
    algorithms: [ring, rabenseifner, hierarchical]
    sizes: 16MiB
  - collective: alltoall
    algorithms: pairwise
    sizes: 16MiB
  - bisection: {rounds: 50}

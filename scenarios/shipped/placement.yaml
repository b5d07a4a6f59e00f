version: 1
name: What does a careless placement cost?
description: >
  A 4:1 leaf-spine, with ranks placed in order, scattered over the leaves, or at random. An
  algorithm that follows the topology takes the same time with all three.
cluster:
  kind: leaf-spine
  leaves: 4
  hosts_per_leaf: 8
  spines: 2
  bandwidth: 100Gbps
  latency: 1us
job:
  ranks_per_host: 2
  placement: [block, scattered, random]
studies:
  - collective: allreduce
    algorithms: [ring, "ring:order=topology", rabenseifner, hierarchical]
    sizes: 16MiB

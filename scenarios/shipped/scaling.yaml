version: 1
name: How does allreduce scale with the number of hosts?
description: >
  Short vectors pay for each step, and long ones for each byte. A ring has the fewest bytes and by
  far the most steps.
cluster:
  kind: leaf-spine
  leaves: 1
  hosts_per_leaf: 16
  spines: 16
  bandwidth: 100Gbps
  latency: 1us
sweep:
  leaves: [1, 4, 16]
studies:
  - collective: allreduce
    algorithms: [recursive-doubling, rabenseifner, ring]
    sizes: [8B, 64KiB, 16MiB]

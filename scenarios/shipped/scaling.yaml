version: 1
name: How does allreduce scale with the number of hosts?
description: >
  For small sizes the time depends on the number of steps, and for large sizes on the bytes sent. A
  ring sends the fewest bytes, but takes by far the most steps.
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
    sizes: [8B, 512B, 8KiB, 64KiB, 1MiB, 16MiB]

version: 1
name: How much of a slow cable's cost can an algorithm win back?
description: >
  One cable of a 4 × 4 torus runs at a quarter of its speed, or has failed. A ring is as slow as its
  slowest cable, but the algorithm 'forest' builds spanning trees that suit the damaged network.
cluster:
  kind: torus
  dims: 4x4
  bandwidth: 400Gbps
  uplink_bandwidth: 100Gbps
  host: ideal
sweep:
  - {name: healthy}
  - {name: a slow cable, degrade: {router5--router6: 25%}}
  - {name: a failed cable, fail: router5--router6}
  - {name: a slow host, degrade: {host5: 25%}}
studies:
  - collective: allgather
    algorithms: [ring, bucket, forest]
    sizes: 256MiB
  - collective: allreduce
    algorithms: [ring, bucket, forest]
    sizes: 256MiB

version: 1
name: How much of a slow cable's cost can an algorithm win back?
description: >
  One cable of a 4 × 4 torus runs at a quarter of its speed, or has failed. Rings go at the pace of
  their slowest cable, but 'forest' packs its trees into the network as it is.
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

version: 1
name: What do 1% of failed cables cost?
description: >
  A non-blocking fat tree for 1,024 hosts loses 10 of the 1,024 cables between its switches, at
  random. A job waits for its slowest flow, so the cost depends on whether the routing can spread
  the displaced traffic over many cables.
cluster: {kind: fat-tree, hosts: 1024, radix: 64, bandwidth: 400Gbps}
sweep:
  routing: [dmodk, adaptive]
  fail: [none, 1%]
draws: 20
studies:
  - collective: allreduce
    algorithms: rabenseifner
    sizes: 256MiB
  - name: every host sends to the next leaf
    workload:
      steps: [{shift: 32, size: 64MiB}]

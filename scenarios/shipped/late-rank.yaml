version: 1
name: What does one late rank cost?
description: >
  Every rank waits for the late one in the end. Algorithms differ in how much of their work they
  can do before it arrives.
cluster:
  kind: switch
  hosts: 32
  bandwidth: 100Gbps
  latency: 1us
sweep:
  - {name: on time}
  - {name: 100 µs late, late: {7: 100us}}
  - {name: 1 ms late, late: {7: 1ms}}
studies:
  - collective: allreduce
    algorithms: [ring, rabenseifner, binary-tree]
    sizes: 1MiB
  - collective: gather
    algorithms: [linear, binomial, arrival-order]
    sizes: 8MiB

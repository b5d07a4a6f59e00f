version: 1
name: Which is the cheapest fabric within 5% of non-blocking?
description: >
  Fat trees for 1,024 hosts, from switches with 64 ports. The prices are examples: put in those of
  your own quote. A mixture of experts exchanges tokens across leaves, and a ring hardly leaves them.
cluster:
  kind: fat-tree
  hosts: 1024
  radix: 64
  bandwidth: 400Gbps
  routing: adaptive
  price: {switch: 30000, cable: 800, adapter: 1500}
sweep:
  - {name: non-blocking}
  - {name: "5:3", oversubscription: "5:3"}
  - {name: "2:1", oversubscription: 2}
  - {name: "3:1", oversubscription: 3}
  - {name: "7:1", oversubscription: 7}
studies:
  - name: experts
    workload:
      groups: {ep: 64, dp: 16}
      steps:
        - {compute: 20ms}
        - {collective: alltoall, group: ep, size: 64MiB, algorithm: pairwise}
        - {collective: allreduce, group: dp, size: 16MiB, algorithm: ring}
  - collective: allreduce
    algorithms: ring
    sizes: 256MiB

version: 1
name: Which is the cheapest fabric within 5% of non-blocking?
description: >
  Fat trees for 1,024 hosts, built from 64-port switches. The prices are examples, so replace them
  with your own quote. A mixture of experts sends many tokens between leaves, while a ring allreduce
  sends little.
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

version: 1
name: When does hierarchy pay?
description: >
  Eight hosts with more and more ranks each. A hierarchical allreduce sends one vector a host over
  the network; a flat one sends one a rank, unless its order happens to follow the hosts.
cluster:
  kind: switch
  hosts: 8
  bandwidth: 25Gbps
  latency: 2us
sweep:
  ranks_per_host: [1, 4, 8]
studies:
  - collective: allreduce
    algorithms: all
    sizes: 64B..16MiB
    factor: 8

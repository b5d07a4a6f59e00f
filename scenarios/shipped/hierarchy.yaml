version: 1
name: When does hierarchy pay?
description: >
  Eight hosts with 1, 4 and 8 ranks each. A hierarchical allreduce sends one vector per host over
  the network. A flat one sends one per rank, unless its rank order happens to follow the hosts.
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

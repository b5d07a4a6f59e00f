version: 1
name: 2:1 leaf-spine, four ranks a host
cluster:
  kind: leaf-spine
  leaves: 4
  hosts_per_leaf: 8
  spines: 4
  bandwidth: 100Gbps     # per link and direction
  latency: 1us           # per link
job:
  ranks_per_host: 4
  placement: [block, cyclic]
studies:
  - collective: allreduce
    algorithms: all
    sizes: 8B..64MiB
  - bisection: {rounds: 100}

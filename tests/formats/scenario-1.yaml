# Version 1 of the scenario format, with every key. Later releases must keep reading it.
version: 1
name: Every key
description: Two leaves of four hosts.
cluster:
  kind: leaf-spine
  leaves: 2
  hosts_per_leaf: 4
  spines: 1
  bandwidth: 1GB/s
  latency: 0s
  host: ideal
job:
  ranks: 8
  ranks_per_host: 1
  placement: [block]
  seed: 7
sweep:
  spines: [1, 2]
studies:
  - name: late reduce
    collective: reduce
    algorithms: [binomial]
    sizes: 1MB..2MB
    factor: 2
    type: int32
    op: max
    root: 0
    cluster: switch:hosts=2,bandwidth=1GB/s,latency=0s,host=ideal
    job: {ranks: 2}
    sweep:
      - {name: on time}
      - {name: late, late: {1: 5ms}}
  - bisection:
      pattern: ["stride:4"]
      method: [static]
      sizes: 1MB
      factor: 4
      rounds: 1
      reps: 2
      buckets: 4
      print_pairs: true

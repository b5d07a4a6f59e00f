# The keys that 0.2 added for prices, draws, replays and sweeps of algorithms.
version: 1
cluster:
  kind: fat-tree
  hosts: 8
  radix: 4
  bandwidth: 1GB/s
  latency: 0s
  host: ideal
  price: {switch: 1000, cable: 10, adapter: 100}
schedules: [schedule-1.xml]
studies:
  - name: periodic
    workload: {steps: [{shift: 1, size: 1MB, periodic: true}]}
    sweep: {oversubscription: [1, 3]}
  - {collective: allreduce, algorithms: ring, sizes: 8MB, draws: 2, sweep: {fail: [none, 10%]}}
  - {collective: broadcast, algorithms: chain, sizes: 1MB, sweep: {algorithm.segment: [250KB, 1MB]}}
  - {replay: recording-1, compute_scale: 0.5, algorithm: alltoall=pairwise}
  - {collective: allgather, algorithms: schedule-1, sizes: 2MB, job: {ranks: 2}}

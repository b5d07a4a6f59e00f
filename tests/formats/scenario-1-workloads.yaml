version: 1
cluster: {kind: leaf-spine, leaves: 2, hosts_per_leaf: 4, spines: 1, bandwidth: 1GB/s, latency: 0s, host: ideal}
studies:
  - name: steps
    job: {slow: {3: 2}}
    workload:
      groups: {near: 4, far: 2}
      steps:
        - {compute: 2ms, name: prepare}
        - {collective: allreduce, group: far, size: 1MB, algorithm: ring, type: float64, op: max, async: sum}
        - {wait: sum}
        - {shift: 1, group: near, size: 1MB}
        - {collective: alltoall, group: [near, far], size: 64KiB, skew: 2}
        - {collective: alltoall, group: far, matrix: [[0, 1KiB], [2KiB, 0]]}
        - {collective: broadcast, size: 1KiB, root: 3}
        - repeat: [2, 0]
          group: far
          steps: [{send: 1, group: far, size: 1KiB}]
        - repeat: [0, 2]
          group: far
          steps: [{recv: -1, group: far, size: 1KiB}]
  - training: {layers: 4, hidden: 64, ffn: 128, gated: false, heads: 4, kv_heads: 2, vocabulary: 100, sequence: 32,
               experts: 4, top_k: 2, skew: 1.5, tp: 2, pp: 2, dp: 2, ep: 2, microbatch: 2, microbatches: 3,
               batch: 12, bucket_layers: 2, sharding: none, gpu_flops: 1 GFLOP/s, algorithm: auto}
    sweep: {sharding: [none, optimizer, full]}
  - jobs:
      - {name: mine, hosts: "host[0,4]", workload: {steps: [{collective: allreduce, size: 1MB, algorithm: ring}]}}
      - {name: theirs, hosts: [host1, host5], start: 0s, workload: {steps: [{shift: 1, size: 1MB}]}}
    sweep: [{name: together}, {jobs.theirs.start: 1s}, {jobs.1: none}, {jobs.mine.workload.steps.0.size: 2MB}]

version: 1
name: What does a noisy neighbour cost?
description: >
  A training job has half of a 4:1 cluster, and a job that shuffles data has the other half. If both
  have hosts under every leaf, they share the uplinks. If each has its own leaves, they share no
  link.

cluster:
  kind: leaf-spine
  leaves: 4
  hosts_per_leaf: 8
  spines: 2
  bandwidth: 100Gbps

sweep:
  - {name: shared leaves}
  - {name: separate leaves, jobs.training.hosts: "host[0-15]", jobs.shuffle.hosts: "host[16-31]"}

studies:
  - jobs:
      - name: training
        hosts: host[0-3,8-11,16-19,24-27]
        training: {layers: 24, hidden: 2048, heads: 16, vocabulary: 50304, sequence: 2048,
                   microbatch: 4, sharding: optimizer, gpu_flops: 150TFLOPS}
      - name: shuffle
        hosts: host[4-7,12-15,20-23,28-31]
        workload:
          steps:
            - repeat: 120
              steps: [{collective: alltoall, size: 64MiB, algorithm: direct}]

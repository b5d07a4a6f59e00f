version: 1
name: Which TP/PP/DP layout is fastest for a 70B model on 1,024 H100s?
description: >
  Every layout trains on the same 4 million tokens a step. Tensor parallelism exposes its allreduces,
  and a pipeline has a bubble. Sharded weights avoid both, as long as their gathering hides behind
  compute and the activations fit.

cluster:
  kind: rails
  hosts: 128
  bandwidth: 400Gbps
  host: dgx-h100

sweep:
  - {tp: 8, pp: 4}
  - {tp: 8, pp: 1}
  - {tp: 8, pp: 8}
  - {tp: 4, pp: 4}
  - {tp: 2, pp: 8}
  - {tp: 2, pp: 1, sharding: full}

studies:
  - training:
      layers: 80
      hidden: 8192
      ffn: 28672
      heads: 64
      kv_heads: 8
      vocabulary: 128256
      sequence: 8192
      batch: 512
      sharding: optimizer
      gpu_flops: 500TFLOPS

version: 1
name: Which layout is fastest for a 70B model on 1,024 H100s?
description: >
  Every layout trains on the same 4 million tokens per step. Tensor parallelism, pipelining and
  recomputation all save memory, but they cost exposed collectives, a pipeline bubble and a second
  forward pass. The search simulates the most promising layouts that fit in memory.

cluster:
  kind: rails
  hosts: 128
  bandwidth: 400Gbps
  host: dgx-h100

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
      tp: auto
      pp: auto
      cp: auto
      virtual_stages: auto
      microbatch: auto
      recompute: auto

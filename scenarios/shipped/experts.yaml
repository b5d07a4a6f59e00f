version: 1
name: What does oversubscription cost a mixture of experts?
description: >
  The 64 experts of a layer are spread over eight hosts, and so over two leaves of each rail. Every
  layer sends its tokens to the experts and back, and compute has to wait for both alltoalls.

cluster:
  kind: rails
  hosts: 16
  hosts_per_leaf: 4
  bandwidth: 400Gbps
  host: dgx-h100

sweep:
  oversubscription: [1, 2, 4]

studies:
  - training:
      layers: 32
      hidden: 4096
      ffn: 2048
      heads: 32
      kv_heads: 8
      vocabulary: 128256
      sequence: 4096
      experts: 64
      top_k: 6
      ep: 64
      microbatches: 8
      sharding: optimizer
      gpu_flops: 400TFLOPS

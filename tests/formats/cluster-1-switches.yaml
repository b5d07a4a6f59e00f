# The keys that 0.2 added for reducing switches, dragonflies and the compute of GPUs.
version: 1
cluster:
  kind: dragonfly-plus
  groups: 2
  leaves_per_group: 2
  hosts_per_leaf: 1
  spines_per_group: 1
  global_links: 1
  global_bandwidth: 200Gbps
  global_latency: 2us
  bandwidth: 400Gbps
  network: roce
  sharp: true
  host.gpus: 2
  host:
    base: dgx-h200
    nvls: true
    gpu_memory: 40GiB
    gpu_memory_bandwidth: 2000GB/s
    gpu_flops: 500TFLOPS
    gpu_fp8_flops: 1000TFLOPS
    gpu_compute: {matmul: 0.6, fp8: 0.5, flash: 0.3, cudnn: 0.4, memory: 0.7, launch: 1ms}

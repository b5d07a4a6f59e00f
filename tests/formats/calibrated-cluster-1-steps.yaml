# Calibration to 2 measured training steps
# ────────────────────────────────────────
#   cluster   median error  mean error  worst error
#   as given         11.9%       11.9%        18.7%
#   fitted            6.2%        6.2%         6.6%
#
# • These are the errors of a closed form on the steps that were fitted. 'tutti validate' simulates
#   others, which is the better test.
#
# Not determined by the data, since other values would fit about as well: host.gpu_compute.memory.
# Not measured, and assumed: latency=500 ns and host.overhead=250 ns.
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
  host:
    base: dgx-h200
    nvls: true
    gpu_memory: 40GiB
    gpu_memory_bandwidth: 2000GB/s
    gpu_flops: 500TFLOPS
    gpu_fp8_flops: 1000TFLOPS
    gpu_compute:
      matmul: 0.6
      fp8: 0.5
      flash: 0.3
      cudnn: 0.4
      memory: 0.7236
      launch: 888.01us
    gpus: 2

# Version 1 of the cluster format, with every key of rails and of hosts with GPUs.
version: 1
cluster:
  kind: rails
  hosts: 8
  hosts_per_leaf: 4
  oversubscription: "2:1"
  radix: 16
  cross_rail: false
  routing: adaptive
  bandwidth: 1GB/s
  latency: 1us
  host:
    base: dgx-h100
    gpus: 2
    adapters: 2
    stripe: 2
    gpu_bandwidth: 10GB/s
    gpu_latency: 2us
    gpu_fabric: switch
    gpu_domain: 2
    overhead: {8B: 1us, 64KiB: 3us}
    memory_overhead: "8B:100ns,64KiB:300ns"
    call_overhead: {8B: 4us, 1MiB: 5us}
    reduce_rate: {1KiB: 20GB/s, 1MiB: 10GB/s}
    copy_rate: {1KiB: 40GB/s, 1MiB: 30GB/s}
    nccl:
      peer: 7us
      ring:
        ll: {base: 11us, gpu_hop: 1us, network_hop: 2us, efficiency: 0.4}
        ll128: {base: 12us, gpu_hop: 2us, network_hop: 3us, efficiency: 0.8}
        simple: {base: 13us, gpu_hop: 3us, network_hop: 4us, efficiency: 0.9}
      tree:
        ll: {base: 14us, gpu_hop: 4us, network_hop: 5us, efficiency: 0.3}
        ll128: {base: 15us, gpu_hop: 5us, network_hop: 6us, efficiency: 0.6}
        simple: {base: 16us, gpu_hop: 6us, network_hop: 7us, efficiency: 0.7}

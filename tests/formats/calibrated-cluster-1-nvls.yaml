# Calibration to 12 measured cases
# ────────────────────────────────
#   cluster   median error  mean error  worst error
#   as given          7.0%        6.8%        11.5%
#   fitted            0.4%        0.6%         1.9%
#
# • These are the errors on the cases that were fitted. 'tutti validate' gives those on others, which
#   is the better test.
#
# Not determined by the data, since other values would fit about as well: host.nccl.network.latency;
# host.nccl.network.stall; host.nccl.alltoall.base; host.nccl.alltoall.efficiency;
# host.nccl.ring.ll.base; host.nccl.ring.ll.gpu_hop; host.nccl.ring.ll.efficiency;
# host.nccl.ring.ll128.base; host.nccl.ring.ll128.gpu_hop; host.nccl.ring.ll128.efficiency;
# host.nccl.ring.simple.base; host.nccl.ring.simple.gpu_hop; host.nccl.ring.simple.efficiency;
# host.nccl.tree.ll128.base; host.nccl.tree.ll128.gpu_hop; host.nccl.tree.ll128.network_hop;
# host.nccl.tree.ll128.efficiency; host.nccl.crossing_efficiency; host.nccl.nvls.base;
# host.nccl.nvls.fill; host.nccl.nvls.efficiency.
# Not measured, and assumed: latency=500 ns and host.overhead=250 ns.
version: 1
cluster:
  kind: rails
  hosts: 8
  hosts_per_leaf: 8
  bandwidth: 400Gbps
  network: infiniband
  host:
    base: dgx-h100
    gpu_bandwidth: 349930MB/s
    nccl:
      network:
        latency: 0.55946us
        stall: 18.891us
      peer: 4.9041us
      alltoall:
        base: 14.224us
        efficiency: 0.8758
      ring:
        ll:
          base: 6.4446us
          gpu_hop: 0.5909us
          efficiency: 0.506
        ll128:
          base: 13.76us
          gpu_hop: 1.869us
          efficiency: 0.9328
        simple:
          base: 8.5518us
          gpu_hop: 3.2847us
          efficiency: 0.9864
      tree:
        ll128:
          base: 14.051us
          gpu_hop: 1.2557us
          network_hop: 8.5374us
          efficiency: 0.8622
      crossing_efficiency: 0.8159
      nvls:
        base: 24.992us
        network_hop: 82.733us
        fill: 20.228us
        efficiency: 0.8386
  efficiency: 0.899

# Calibration to 12 measured cases
# ────────────────────────────────
#   cluster   median error  mean error  worst error
#   as given         13.0%       12.4%        19.4%
#   fitted            0.8%        0.9%         3.1%
#
# • These are the errors on the cases that were fitted. 'tutti validate' gives those on others, which
#   is the better test.
#
# Not determined by the data, since other values would fit about as well: host.nccl.peer;
# host.nccl.ring.ll.base; host.nccl.ring.ll.gpu_hop; host.nccl.ring.ll.efficiency;
# host.nccl.ring.ll128.base; host.nccl.ring.ll128.gpu_hop; host.nccl.ring.ll128.efficiency;
# host.nccl.ring.simple.base; host.nccl.ring.simple.gpu_hop; host.nccl.tree.ll128.base;
# host.nccl.tree.ll128.gpu_hop; host.nccl.tree.ll128.network_hop; host.nccl.tree.simple.gpu_hop;
# host.nccl.tree.simple.network_hop.
# Not measured, and assumed: latency=500 ns and host.overhead=250 ns.
version: 1
cluster:
  kind: rails
  hosts: 8
  hosts_per_leaf: 8
  bandwidth: 400Gbps
  host:
    base: dgx-h100
    gpu_bandwidth: 346474MB/s
    nccl:
      peer: 1.29us
      ring:
        ll:
          base: 6.8122us
          gpu_hop: 0.61206us
          efficiency: 0.4665
        ll128:
          base: 14.272us
          gpu_hop: 1.9351us
          efficiency: 0.8609
        simple:
          base: 10.84us
          gpu_hop: 3.6103us
          efficiency: 0.9577
      tree:
        ll128:
          base: 14.364us
          gpu_hop: 1.2911us
          network_hop: 8.771us
          efficiency: 0.8521
        simple:
          gpu_hop: 4.0012us
          network_hop: 14.002us
          efficiency: 0.8918
  efficiency: 0.8894

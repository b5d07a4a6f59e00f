version: 1
name: How close do predictions come to a real TCP network?
description: >
  Eight hosts on two leaves, with one uplink per leaf. 'tutti run' only predicts the cases. 'tutti
  validate validation --emulate' also builds this network in the kernel, and measures them.
cluster:
  kind: leaf-spine
  leaves: 2
  hosts_per_leaf: 4
  spines: 1
  bandwidth: 100Mbps
  efficiency: 0.9564     # TCP's 1448 bytes in a frame of 1514; nothing here is fitted
job:
  placement: [block, scattered]
studies:
  - collective: allreduce
    algorithms: [ring, "ring:order=topology", rabenseifner, recursive-doubling, hierarchical]
    sizes: [256KiB, 1MiB]
  - collective: broadcast
    algorithms: [binomial, scatter-allgather, "chain:segment=32KiB"]
    sizes: 1MiB
  - collective: reduce
    algorithms: [binomial, reduce-scatter-gather]
    sizes: 512KiB
  - collective: allgather
    algorithms: [ring, recursive-doubling, bruck]
    sizes: 1MiB
  - collective: reduce-scatter
    algorithms: [ring, recursive-halving]
    sizes: 1MiB
  - collective: alltoall
    algorithms: [pairwise, bruck]
    sizes: 512KiB
  - bisection: {rounds: 8, sizes: 512KiB}
    job: {placement: block}

version: 1
name: What do 72-GPU racks buy?
description: >
  The same Blackwell GPUs, each with a 400 Gb/s adapter, in hosts of 8 and in racks whose 72 GPUs
  share one NVLink fabric. A job within a rack never uses the network. In a larger job, an allreduce
  spreads its traffic over all of a rack's adapters, but an alltoall still sends nearly all of each
  GPU's data through that GPU's adapter.

cluster:
  kind: rails
  bandwidth: 400Gbps
  routing: adaptive

sweep:
  - {name: hosts of 8, host: dgx-b200, hosts: 72}
  - {name: racks of 72, host: gb200-nvl72, hosts: 144, hosts_per_leaf: 18}

studies:
  - {name: Exchange in a rack, collective: alltoall, algorithms: nccl, sizes: 1GiB, job: {ranks: 72}}
  - {name: Sum in a rack, collective: allreduce, algorithms: nccl, sizes: 8GiB, job: {ranks: 72}}
  - {name: Exchange among racks, collective: alltoall, algorithms: nccl, sizes: 1GiB}
  - {name: Sum among racks, collective: allreduce, algorithms: nccl, sizes: 8GiB}

version: 1
name: Is 2:1 or rail-only enough for 1,024 H100s?
description: >
  Spines are much of a GPU network's price. An allreduce keeps to its rails and sends little through
  them. An alltoall sends most of its bytes through them, but NCCL crosses rails inside the host, so
  it needs no cable between rails.

cluster:
  kind: rails
  hosts: 128
  bandwidth: 400Gbps
  host: dgx-h100

sweep:
  - {name: non-blocking}
  - {name: "2:1", oversubscription: 2}
  - {name: rail-only, cross_rail: false}

studies:
  - {collective: allreduce, algorithms: nccl, sizes: 1GiB, type: bfloat16}
  - {collective: alltoall, algorithms: nccl, sizes: 8GiB, type: bfloat16}

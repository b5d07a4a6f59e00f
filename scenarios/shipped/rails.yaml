version: 1
name: Is 2:1 or rail-only enough for 1,024 H100s?
description: >
  Spines are a large part of a GPU network's price. '2:1' has half of them, and 'rail-only' has no
  path between rails. An allreduce sends little through the spines. An alltoall sends most of its
  data through them, but NCCL changes rails inside the host, so it needs no path between rails.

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
  - {collective: allreduce, algorithms: nccl, sizes: 8GiB, type: bfloat16}
  - {collective: alltoall, algorithms: nccl, sizes: 8GiB, type: bfloat16}

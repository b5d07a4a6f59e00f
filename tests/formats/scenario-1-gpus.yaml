# Version 1 of the scenario format: GPUs, chosen hosts, adaptive routing and estimates.
version: 1
cluster: cluster-1-gpus.yaml
studies:
  - name: compact
    collective: allreduce
    algorithms: [nccl, "nccl:algorithm=tree,protocol=ll"]
    sizes: 1MB
    job: {ranks: 4, hosts: "host[1-3,6]", placement: compact}
  - name: one message
    collective: broadcast
    algorithms: binomial
    sizes: 1MB
    job: {ranks: 2}
    sweep:
      - name: mesh
        cluster: {kind: switch, hosts: 1, bandwidth: 1GB/s,
                  host: {base: ideal, gpus: 3, gpu_fabric: mesh, gpu_bandwidth: 4GB/s, gpu_latency: 0s}}
      - name: torus
        cluster: torus:dims=4,bandwidth=1GB/s,uplink_bandwidth=500MB/s,latency=0s,host=ideal
        job.hosts: "host[2-3]"
      - name: dragonfly
        cluster: {kind: dragonfly, groups: 2, routers_per_group: 1, hosts_per_router: 1, routing: adaptive,
                  bandwidth: 1GB/s, uplink_bandwidth: 250MB/s, latency: 0s, host: ideal}
  - name: estimates
    collective: allgather
    algorithms: [ring, "ring:order=topology"]
    sizes: 512KB
    cluster: switch:hosts=512,bandwidth=1GB/s,latency=0s,host=ideal
  - bisection: {pattern: "stride:1", sizes: 1MB}
    job: {ranks: 2}

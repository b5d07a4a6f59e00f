version: 1
name: Does the model reproduce a published measurement?
description: >
  The tree of Al-Fares, Loukissas and Vahdat, "A scalable, commodity data center network
  architecture", SIGCOMM 2008. For strides 1, 2, 4 and 8, their Table 2 gives 100.0, 78.1, 27.9 and
  28.0% of the ideal bandwidth; compare the column 'flow mean'.
cluster:
  kind: leaf-spine
  leaves: 4
  hosts_per_leaf: 4
  spines: 1
  bandwidth: 96Mbit/s
  uplink_bandwidth: 106.67Mbit/s
  latency: 1us
  host: ideal
studies:
  - bisection:
      pattern: ["stride:1", "stride:2", "stride:4", "stride:8"]
      sizes: 10MB

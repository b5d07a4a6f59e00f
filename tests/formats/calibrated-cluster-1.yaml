#
# Calibration, 2 ranks on 2 hosts, transport auto
# ───────────────────────────────────────────────
#   probe          bandwidth  latency  overhead  largest bytes  mean error  worst error
#   between-hosts  11.9 MB/s  8.89 µs   4.44 µs          2 MiB       38.6%       199.5%
#   reduction       9.1 GB/s        -         -         64 MiB      248.0%       572.0%
#   copy           8.13 GB/s        -         -         64 MiB      349.7%      1034.5%
#
# • The errors are those of a straight line, latency + bytes / bandwidth, against the times measured
#   at all sizes.
#
# No two ranks shared a host, so messages within one were not measured.
# Not measured, and assumed: host.eager_limit=64 KiB, host.memory_bandwidth=100 GB/s and
# host.memory_latency=200 ns.
version: 1
cluster:
  kind: switch
  hosts: 2
  bandwidth: 11.9417MB/s
  latency: 0.0ns
  host:
    overhead: 4443.3ns
    reduce_rate: 9097.92MB/s
    copy_rate: 8125.89MB/s

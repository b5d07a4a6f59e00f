# Calibration to 8 measured cases
# ───────────────────────────────
#   cluster   median error  mean error  worst error
#   as given         50.1%       54.6%        85.3%
#   fitted            2.3%        2.8%         6.1%
#
# • These are the errors on the cases that were fitted. 'tutti validate' gives those on others, which
#   is the better test.
#
# Not determined by the data, since other values would fit about as well: latency; host.overhead;
# host.memory_overhead; host.call_overhead at 32 KiB and 16 MiB; host.reduce_rate; host.copy_rate;
# host.memory_latency.
# Not measured, and assumed: host.eager_limit=64 KiB and host.memory_bandwidth=100 GB/s.
version: 1
cluster:
  kind: switch
  hosts: 2
  bandwidth: 1GB/s
  efficiency: 0.6294
  latency: 3.6893us
  host:
    overhead:
      64B: 0.30696us
      32KiB: 0.31537us
      16MiB: 0.31537us
    memory_overhead:
      64B: 0.23879us
      32KiB: 0.23858us
      16MiB: 0.23857us
    call_overhead:
      64B: 6.7646us
      32KiB: 8.4811us
      16MiB: 8.486us
    reduce_rate:
      64B: 15126.8MB/s
      32KiB: 17635.3MB/s
      16MiB: 20097.2MB/s
    copy_rate:
      64B: 15245.2MB/s
      32KiB: 16661.1MB/s
      16MiB: 18146.8MB/s
    memory_latency: 0.21442us

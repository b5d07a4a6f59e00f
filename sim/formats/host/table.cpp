#include "sim/formats/host/table.hpp"

#include <fmt/core.h>

#include "sim/model/topology.hpp"

namespace tutti::topology {

std::vector<HostKey> host_keys(HostModel& host) {
  using enum HostKey::Printed;
  using enum HostKey::FittedFrom;
  std::vector<HostKey> keys{
      {"overhead", &host.overhead, always, messages},
      {"memory_overhead", &host.memory_overhead, if_set, messages_in_memory},
      {"call_overhead", &host.call_overhead, if_set, collectives},
      {"reduce_rate", &host.reduce_rate, always, reductions},
      {"copy_rate", &host.copy_rate, always, copies},
      {"eager_limit", &host.eager_limit, always},
      {"memory_bandwidth", &host.memory_bandwidth, always, messages_in_memory},
      {"memory_latency", &host.memory_latency, always, messages_in_memory},
      {"gpus", HostKey::Count{&host.gpus.count, max_gpus_per_host}},
      {"gpu_bandwidth", &host.gpus.bandwidth, always, gpu_links},
      {"gpu_latency", &host.gpus.latency, always},
      {"gpu_fabric", HostKey::Either{&host.gpus.mesh, {"switch", "mesh"}}},
      {"gpu_domain", HostKey::Count{&host.gpus.domain, max_hosts}},
      {"gpu_memory", &host.gpus.memory, if_set},
      {"gpu_memory_bandwidth", &host.gpus.memory_bandwidth, if_set},
      {"gpu_flops", HostKey::Flops{&host.gpus.flops}, if_set},
      {"gpu_fp8_flops", HostKey::Flops{&host.gpus.fp8_flops}, if_set},
      {"gpu_compute.matmul", &host.gpus.compute.matmul, if_set},
      {"gpu_compute.fp8", &host.gpus.compute.fp8, if_set},
      {"gpu_compute.flash", &host.gpus.compute.flash, if_set},
      {"gpu_compute.cudnn", &host.gpus.compute.cudnn, if_set},
      {"gpu_compute.memory", &host.gpus.compute.memory, if_set},
      {"gpu_compute.launch", &host.gpus.compute.launch, if_set},
      {"stripe", HostKey::Count{&host.stripe, max_adapters}, if_set},
      {"nccl.peer", &host.nccl.peer, never, nccl_transfers}};
  for (std::size_t algorithm = 0; algorithm < nccl_algorithms.size(); ++algorithm) {
    for (std::size_t protocol = 0; protocol < nccl_protocols.size(); ++protocol) {
      const auto add = [&](std::string_view name, HostKey::Field field) {
        keys.push_back({fmt::format("nccl.{}.{}.{}", nccl_algorithms[algorithm],
                                    nccl_protocols[protocol], name),
                        field, never, nccl_protocol, protocol});
      };
      NcclCosts& costs = host.nccl.costs[algorithm][protocol];
      add("base", &costs.base);
      add("gpu_hop", &costs.gpu_hop);
      add("network_hop", &costs.network_hop);
      add("efficiency", &costs.efficiency);
    }
  }
  return keys;
}

namespace {

struct FieldText {
  std::string operator()(const Seconds* time) const { return to_string(*time); }
  std::string operator()(const Bandwidth* rate) const {
    return *rate == free_rate ? "unlimited" : to_string(*rate);
  }
  std::string operator()(const Bytes* size) const {
    return *size == no_limit ? "unlimited" : to_string(*size);
  }
  std::string operator()(const double* fraction) const { return fmt::format("{:.4g}", *fraction); }
  std::string operator()(HostKey::Count count) const { return std::to_string(*count.value); }
  std::string operator()(HostKey::Flops rate) const {
    return fmt::format("{:.4g} TFLOPS", *rate.value / 1e12);
  }
  std::string operator()(const HostKey::Either& either) const {
    return std::string{either.words[*either.value ? 1 : 0]};
  }
  template <class Quantity>
  std::string operator()(const BySize<Quantity>* curve) const {
    const auto& first = curve->knots().front();
    const auto& last = curve->knots().back();
    if (curve->is_constant()) return (*this)(&first.value);
    return fmt::format("from {} at {} to {} at {}", (*this)(&first.value), to_string(first.size),
                       (*this)(&last.value), to_string(last.size));
  }
  std::string operator()(const std::optional<BySize<Seconds>>* curve) const {
    return *curve ? (*this)(&**curve) : "";
  }
};

struct FieldNumbers {
  std::vector<double> all;

  template <class Quantity>
  void operator()(Quantity* quantity) {
    all.push_back(static_cast<double>(quantity->value));
  }
  void operator()(double* fraction) { all.push_back(*fraction); }
  void operator()(HostKey::Count count) { all.push_back(*count.value); }
  void operator()(HostKey::Flops rate) { all.push_back(*rate.value); }
  void operator()(const HostKey::Either& either) { all.push_back(*either.value ? 1 : 0); }
  template <class Quantity>
  void operator()(BySize<Quantity>* curve) {
    for (const auto& [size, value] : curve->knots())
      all.insert(all.end(), {static_cast<double>(size.value), value.value});
    all.push_back(-1);  // ends the curve
  }
  void operator()(std::optional<BySize<Seconds>>* curve) {
    if (*curve) (*this)(&**curve);
    all.push_back(-1);
  }
};

}  // namespace

std::string text_of(const HostKey& key) { return std::visit(FieldText{}, key.field); }

std::vector<double> numbers_of(HostModel host) {
  FieldNumbers numbers;
  for (const HostKey& key : host_keys(host)) std::visit(numbers, key.field);
  return numbers.all;
}

}  // namespace tutti::topology

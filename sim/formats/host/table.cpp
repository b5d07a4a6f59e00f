#include "sim/formats/host/table.hpp"

#include <fmt/core.h>

#include "sim/model/topology.hpp"

namespace tutti::topology {
namespace {

void add_nccl_keys(nccl::Model& model, std::vector<HostKey>& keys) {
  using enum HostKey::FittedFrom;
  const auto add = [&](const std::string& name, HostKey::Field field, HostKey::FittedFrom from,
                       std::string_view stand_in = {}, std::string_view protocol = {}) {
    keys.push_back({"nccl." + name, field, HostKey::Printed::never, from, stand_in, protocol});
  };
  add("ll128", &model.hardware.ll128, nothing);
  add("network.latency", &model.network.latency, nccl_on_network);
  add("network.stall", &model.network.stall, nccl_on_network);
  add("peer", &model.peer, nccl_transfers);
  add("alltoall.base", &model.transfers.base, nccl_transfers);
  add("alltoall.efficiency", &model.transfers.efficiency, nccl_transfers);
  add("alltoall.gpu_efficiency", &model.transfers.gpu_efficiency, nccl_transfers);
  for (const nccl::Scheme scheme : {nccl::ring, nccl::tree}) {
    const std::string_view stand_in = nccl::stand_ins[scheme];
    for (const nccl::Protocol protocol : {nccl::ll, nccl::ll128, nccl::simple}) {
      const std::string_view name = nccl::protocol_names[protocol];
      const std::string start = fmt::format("{}.{}.", nccl::scheme_names[scheme], name);
      nccl::Costs& costs = model.costs[scheme][protocol];
      // Transfers start as a ring does, and a ring of one rank a domain has the tree's hops.
      const std::string_view starters =
          scheme == nccl::ring && protocol == nccl::simple ? "" : stand_in;
      add(start + "base", &costs.base, nccl_calls, starters, name);
      add(start + "gpu_hop", &costs.gpu_hop, nccl_calls, starters, name);
      add(start + "network_hop", &costs.network_hop, nccl_on_network,
          scheme == nccl::tree ? "" : stand_in, name);
      add(start + "efficiency", &costs.efficiency, nccl_calls, stand_in, name);
      if (scheme == nccl::ring)
        add(start + "floor", &model.ring_floors[protocol], nccl_on_network, stand_in, name);
    }
  }
  add("crossing_efficiency", &model.crossing_efficiency, nccl_on_network);
  const std::string_view in_switch = nccl::stand_ins[nccl::nvls];
  add("nvls.base", &model.in_switch.base, nccl_calls, in_switch);
  add("nvls.network_hop", &model.in_switch.network_hop, nccl_on_network, in_switch);
  add("nvls.sharp_hop", &model.in_switch.sharp_hop, nccl_on_network, in_switch);
  add("nvls.fill", &model.in_switch.fill, nccl_calls, in_switch);
  add("nvls.efficiency", &model.in_switch.efficiency, nccl_calls, in_switch);
  add("nvls.rack_efficiency", &model.in_switch.rack_efficiency, nccl_calls, in_switch);
  const std::string_view pat = nccl::stand_ins[nccl::pat];
  add("pat.base", &model.aggregated_trees.base, nccl_calls, pat);
  add("pat.network_hop", &model.aggregated_trees.network_hop, nccl_calls, pat);
  add("pat.rank", &model.aggregated_trees.rank, nccl_calls, pat);
  add("pat.efficiency", &model.aggregated_trees.efficiency, nccl_calls, pat);
}

}  // namespace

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
      {"nvls", &host.gpus.reduces_in_switch, if_set},
      {"stripe", HostKey::Count{&host.stripe, max_adapters}, if_set}};
  add_nccl_keys(host.nccl, keys);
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
  std::string operator()(const bool* truth) const { return *truth ? "true" : "false"; }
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
  void operator()(bool* truth) { all.push_back(*truth ? 1 : 0); }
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

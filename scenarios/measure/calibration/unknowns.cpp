#include "scenarios/measure/calibration/unknowns.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

namespace tutti::scenarios {
namespace {

using topology::BySize;
using topology::HostModel;
using topology::Topology;
using Unit = Unknown::Unit;
using Affects = std::function<bool(const Observation&)>;

// Defaults are guesses, good to a factor of ten or so. NCCL's constants are nearer the mark, and
// must hold for the protocols that small jobs do not use.
constexpr double guessed = 2.5;
constexpr double known_roughly = 0.7;
constexpr double between_knots = 1.5;

// A fit of logarithms cannot start from zero.
constexpr double least_time = 10e-9;
constexpr double highest_rate = 1e13;

double cost_of(Seconds time) { return std::max(time.value, least_time); }
double cost_of(Bandwidth rate) { return 1 / std::min(rate.value, highest_rate); }

class UnknownList {
 public:
  UnknownList(const Topology& topology, const std::vector<Observation>& observations)
      : topology_(topology), observations_(observations) {}

  std::vector<Unknown> take() { return std::move(unknowns_); }

  void add_network(FitScope scope) {
    add({"efficiency",
         Unit::fraction,
         1 / topology_.efficiency,
         known_roughly,
         [](Topology& topology, double value) { topology.efficiency = value; },
         &Observation::crosses_hosts,
         {},
         scope.any_bandwidth ? 0.0 : 1.0});
    // The key sets only cables without a latency of their own, so the commonest one stands for it.
    std::map<Seconds, std::size_t> counts;
    for (const topology::Cable& cable : topology_.cables) ++counts[cable.latency];
    if (counts.empty()) return;
    const Seconds usual =
        std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })->first;
    const auto set = [usual](Topology& topology, double value) {
      for (topology::Cable& cable : topology.cables)
        cable.latency = cable.latency == usual ? Seconds{value} : cable.latency;
    };
    add({"latency", Unit::time, cost_of(usual), guessed, set,
         [](const Observation& each) { return each.crosses_hosts && !each.nccl_protocol; }});
  }

  void add_host() {
    const HostModel& host = topology_.host;
    const Affects any = [](const Observation& each) { return !each.nccl_protocol; };
    const Affects in_memory = [=, gpus = host.gpus.count](const Observation& each) {
      return any(each) && each.shares_host && gpus == 0;
    };
    const Affects on_network = [=](const Observation& each) {
      return any(each) && each.crosses_hosts;
    };
    add_curve("overhead", host.overhead, any,
              [](HostModel& model) -> auto& { return model.overhead; });
    if (is_observed(on_network) || host.memory_overhead) {
      add_curve("memory_overhead", host.overhead_of(/*through_memory=*/true), in_memory,
                [](HostModel& model) -> auto& {
                  return model.memory_overhead ? *model.memory_overhead
                                               : model.memory_overhead.emplace();
                });
    }
    const Affects calls = [=](const Observation& each) { return any(each) && each.is_collective; };
    // Where none is given, a call is expected to cost about what a message does.
    const bool given = host.call_overhead.knots().back().value.value > 0;
    add_curve("call_overhead", given ? host.call_overhead : BySize<Seconds>{host.overhead.best()},
              calls, [](HostModel& model) -> auto& { return model.call_overhead; });
    const Affects reductions = [=](const Observation& each) { return any(each) && each.reduces; };
    add_curve("reduce_rate", host.reduce_rate, reductions,
              [](HostModel& model) -> auto& { return model.reduce_rate; });
    const Affects copies = [=](const Observation& each) { return each.copies || in_memory(each); };
    add_curve("copy_rate", host.copy_rate, copies,
              [](HostModel& model) -> auto& { return model.copy_rate; });
    // A message gets the share of this that it gets of the best copy rate. So it moves with that
    // rate, or else one faster knot would slow all other sizes.
    add({.key = "host.memory_bandwidth",
         .unit = Unit::rate,
         .cost = cost_of(host.memory_bandwidth),
         .spread = guessed,
         .set =
             [best = cost_of(host.copy_rate.best())](Topology& topology, double value) {
               topology.host.memory_bandwidth = {value * best /
                                                 cost_of(topology.host.copy_rate.best())};
             },
         .may_affect = in_memory,
         .get = [](const Topology& topology) { return topology.host.memory_bandwidth.value; }});
    add({"host.memory_latency", Unit::time, cost_of(host.memory_latency), guessed,
         [](Topology& topology, double value) { topology.host.memory_latency = {value}; },
         in_memory});
  }

  void add_gpus() {
    const topology::GpuModel& gpus = topology_.host.gpus;
    if (gpus.count == 0) return;
    const auto set = [](Topology& topology, double value) {
      const double factor = value / topology.host.gpus.bandwidth.value;
      for (topology::Cable& cable : topology.gpu_cables)
        cable.bandwidth =
            std::isfinite(cable.bandwidth.value) ? factor * cable.bandwidth : cable.bandwidth;
      topology.host.gpus.bandwidth = {value};
    };
    if (std::isfinite(gpus.bandwidth.value))
      add({"host.gpu_bandwidth", Unit::rate, cost_of(gpus.bandwidth), known_roughly, set,
           &Observation::shares_host});
    add({"host.nccl.peer", Unit::time, cost_of(topology_.host.nccl.peer), known_roughly,
         [](Topology& topology, double value) { topology.host.nccl.peer = {value}; },
         [](const Observation& each) { return each.nccl_protocol && !each.reduces; }});
    for (std::size_t algorithm = 0; algorithm < topology::nccl_algorithms.size(); ++algorithm) {
      for (std::size_t protocol = 0; protocol < topology::nccl_protocols.size(); ++protocol)
        add_nccl(algorithm, protocol);
    }
  }

 private:
  bool is_observed(const Affects& affects) const {
    return std::ranges::any_of(observations_, affects);
  }

  void add(Unknown unknown) {
    if (is_observed(unknown.may_affect)) unknowns_.push_back(std::move(unknown));
  }

  void add_nccl(std::size_t algorithm, std::size_t protocol) {
    using topology::NcclCosts;
    const std::string prefix = fmt::format("host.nccl.{}.{}.", topology::nccl_algorithms[algorithm],
                                           topology::nccl_protocols[protocol]);
    const NcclCosts& costs = topology_.host.nccl.costs[algorithm][protocol];
    const Affects affects = [=](const Observation& each) { return each.nccl_protocol == protocol; };
    for (const auto& [name, time] : {std::pair{"base", &NcclCosts::base},
                                     {"gpu_hop", &NcclCosts::gpu_hop},
                                     {"network_hop", &NcclCosts::network_hop}}) {
      add({prefix + name, Unit::time, cost_of(costs.*time), known_roughly,
           [=, field = time](Topology& topology, double value) {
             topology.host.nccl.costs[algorithm][protocol].*field = {value};
           },
           affects});
    }
    add({prefix + "efficiency",
         Unit::fraction,
         1 / costs.efficiency,
         known_roughly,
         [=](Topology& topology, double value) {
           topology.host.nccl.costs[algorithm][protocol].efficiency = value;
         },
         affects,
         {},
         1});
  }

  // Knots span the sizes that were observed. They are a factor of eight or more apart, and there is
  // one for every few observations.
  std::vector<Bytes> knots_for(const Affects& affects, bool of_messages) const {
    constexpr int observations_per_knot = 3;
    std::uint64_t least = UINT64_MAX;
    std::uint64_t most = 0;
    int count = 0;
    for (const Observation& each : observations_) {
      if (!affects(each)) continue;
      least = std::min(least, (of_messages ? each.least_message : each.size).value);
      most = std::max(most, each.size.value);
      ++count;
    }
    if (count == 0) return {};
    // Below this, a message is all header.
    least = std::bit_floor(std::max<std::uint64_t>(least, 64));
    const int doublings = std::countr_zero(std::bit_ceil(std::max(most, least)) / least);
    const int spans = std::min(doublings / 3, count / observations_per_knot);
    std::vector<Bytes> knots{{least}};
    for (int i = 1; i <= spans; ++i)
      knots.push_back({least << static_cast<unsigned>(((doublings * i) + (spans / 2)) / spans)});
    return knots;
  }

  template <class Quantity, class Field>
  void add_curve(std::string_view name, const BySize<Quantity>& start, const Affects& affects,
                 Field field) {
    constexpr bool is_rate = std::is_same_v<Quantity, Bandwidth>;
    const std::vector<Bytes> knots = knots_for(affects, name != "call_overhead");
    for (std::size_t i = 0; i < knots.size(); ++i) {
      const Bytes size = knots[i];
      const Bytes below = i == 0 ? Bytes{} : knots[i - 1];
      // The knots are set in order, and the first begins the curve anew.
      const auto set = [=](Topology& topology, double value) {
        BySize<Quantity>& curve = field(topology.host);
        auto all = i == 0 ? std::vector<typename BySize<Quantity>::Knot>{} : curve.knots();
        all.push_back({size, {value}});
        curve = BySize<Quantity>{std::move(all)};
      };
      unknowns_.push_back(
          {fmt::format("host.{}", name), is_rate ? Unit::rate : Unit::time,
           is_rate ? cost_of(size / start.time(size)) : cost_of(start.time(size)),
           i == 0 ? guessed : between_knots, set,
           [=](const Observation& each) { return affects(each) && (i == 0 || each.size > below); },
           size});
    }
  }

  const Topology& topology_;
  const std::vector<Observation>& observations_;
  std::vector<Unknown> unknowns_;
};

}  // namespace

std::vector<Unknown> unknowns_of(const Topology& topology,
                                 const std::vector<Observation>& observations, FitScope scope) {
  UnknownList list{topology, observations};
  list.add_network(scope);
  list.add_host();
  list.add_gpus();
  return list.take();
}

Cluster with_values(const Topology& topology, const std::vector<Unknown>& unknowns) {
  auto changed = std::make_shared<Topology>(topology);
  for (const Unknown& unknown : unknowns) unknown.set(*changed, unknown.value());
  return Cluster{std::move(changed)};
}

}  // namespace tutti::scenarios

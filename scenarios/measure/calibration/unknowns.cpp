#include "scenarios/measure/calibration/unknowns.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include "sim/formats/host/table.hpp"

namespace tutti::scenarios {
namespace {

using topology::BySize;
using topology::HostKey;
using topology::HostModel;
using topology::Topology;
using Unit = Unknown::Unit;
using Affects = std::function<bool(const Observation&)>;

// Values of Unknown::spread. Defaults are guesses, good to a factor of ten or so. NCCL's constants
// are more accurate, and must hold for the protocols that small jobs do not use.
constexpr double guessed = 2.5;
constexpr double known_roughly = 0.7;
constexpr double between_knots = 1.5;

// A fit of logarithms cannot start from zero.
constexpr double least_time = 10e-9;
constexpr double highest_rate = 1e13;

double cost_of(Seconds time) { return std::max(time.value, least_time); }
double cost_of(Bandwidth rate) { return 1 / std::min(rate.value, highest_rate); }

bool is_on_network(const Observation& each) { return each.crosses_hosts && !each.is_of_nccl(); }

// NCCL's calls have costs of their own, in place of the host's.
Affects affected_by(const HostKey& key, bool has_gpus) {
  return [from = key.fitted_from, stand_in = key.stand_in, protocol = key.protocol,
          has_gpus](const Observation& each) {
    using enum HostKey::FittedFrom;
    const bool is_plain = !each.is_of_nccl();
    const bool is_its_method = !is_plain && (stand_in.empty() || stand_in == each.nccl_stand_in) &&
                               (protocol.empty() || protocol == each.nccl_protocol);
    const bool in_memory = is_plain && each.shares_host && !has_gpus;
    switch (from) {
      case messages: return is_plain;
      case messages_in_memory: return in_memory;
      case collectives: return is_plain && each.is_collective;
      case reductions: return is_plain && each.reduces;
      case copies: return each.copies || in_memory;
      case gpu_links: return each.shares_host;
      case nccl_calls: return is_its_method;
      case nccl_on_network: return is_its_method && each.crosses_hosts;
      case nccl_transfers: return each.is_transfer;
      case nothing: break;
    }
    return false;
  };
}

template <class T>
T& field_at(Topology& topology, std::size_t index) {
  return *std::get<T*>(host_keys(topology.host)[index].field);
}

void set_gpu_bandwidth(Topology& topology, double value) {
  const double factor = value / topology.host.gpus.bandwidth.value;
  for (topology::Cable& cable : topology.gpu_cables) {
    if (std::isfinite(cable.bandwidth.value)) cable.bandwidth = factor * cable.bandwidth;
  }
  topology.host.gpus.bandwidth = {value};
}

class UnknownList {
 public:
  UnknownList(const Topology& topology, const std::vector<Observation>& observations)
      : topology_(topology), observations_(observations) {}

  std::vector<Unknown> take() { return std::move(unknowns_); }

  void add_network(FitScope scope) {
    // A stated efficiency replaces NCCL's typical one, so the fit starts from that one.
    const double typical =
        is_observed(&Observation::is_of_nccl) ? host_.nccl.network.efficiency : 1;
    add({"efficiency",
         Unit::fraction,
         1 / (topology_.efficiency * typical),
         known_roughly,
         [](Topology& topology, double value) {
           topology.efficiency = value;
           topology.host.nccl.network.efficiency = 1;
         },
         &Observation::crosses_hosts,
         {},
         scope.any_bandwidth ? 0.0 : 1.0});
    // The key sets only cables without a latency of their own, so the commonest one is fitted.
    std::map<Seconds, std::size_t> counts;
    for (const topology::Cable& cable : topology_.cables) ++counts[cable.latency];
    if (counts.empty()) return;
    const Seconds usual =
        std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })->first;
    const auto set = [usual](Topology& topology, double value) {
      for (topology::Cable& cable : topology.cables)
        cable.latency = cable.latency == usual ? Seconds{value} : cable.latency;
    };
    add({"latency", Unit::time, cost_of(usual), guessed, set, is_on_network});
  }

  void add_host() {
    const std::vector<HostKey> keys = host_keys(host_);
    for (std::size_t index = 0; index < keys.size(); ++index) {
      const HostKey& key = keys[index];
      if (key.fitted_from == HostKey::FittedFrom::nothing ||
          (key.needs_gpus() && host_.gpus.count == 0))
        continue;
      const Unknown model{.key = "host." + key.name,
                          .spread = key.needs_gpus() ? known_roughly : guessed,
                          .set = {},
                          .may_affect = affected_by(key, host_.gpus.count > 0)};
      std::visit([&](auto field) { add_field(model, index, field); }, key.field);
    }
  }

 private:
  bool is_observed(const Affects& affects) const {
    return std::ranges::any_of(observations_, affects);
  }

  void add(Unknown unknown) {
    if (is_observed(unknown.may_affect)) unknowns_.push_back(std::move(unknown));
  }

  // Sizes, counts and words are not fitted.
  void add_field(const Unknown& /*model*/, std::size_t /*index*/, const auto& /*field*/) {}

  void add_field(Unknown unknown, std::size_t index, Seconds* time) {
    unknown.cost = cost_of(*time);
    unknown.set = [=](Topology& topology, double value) {
      field_at<Seconds>(topology, index) = {value};
    };
    add(std::move(unknown));
  }

  void add_field(Unknown unknown, std::size_t index, double* fraction) {
    unknown.unit = Unit::fraction;
    unknown.cost = 1 / *fraction;
    unknown.least_cost = 1;
    // NCCL's efficiencies multiply each other, so each has less room.
    unknown.spread /= 2;
    unknown.set = [=](Topology& topology, double value) {
      field_at<double>(topology, index) = value;
    };
    add(std::move(unknown));
  }

  void add_field(Unknown unknown, std::size_t index, Bandwidth* rate) {
    unknown.unit = Unit::rate;
    unknown.cost = cost_of(*rate);
    unknown.set = [=](Topology& topology, double value) {
      field_at<Bandwidth>(topology, index) = {value};
    };
    if (rate == &host_.gpus.bandwidth) {
      if (!std::isfinite(rate->value)) return;
      unknown.set = set_gpu_bandwidth;
    } else if (rate == &host_.memory_bandwidth) {
      // A message gets the same fraction of the memory's bandwidth as of the best copy rate. So the
      // bandwidth scales with that rate; otherwise one faster knot would slow all other sizes.
      unknown.set = [best = cost_of(host_.copy_rate.best())](Topology& topology, double value) {
        topology.host.memory_bandwidth = {value * best / cost_of(topology.host.copy_rate.best())};
      };
      unknown.get = [](const Topology& topology) { return topology.host.memory_bandwidth.value; };
    }
    add(std::move(unknown));
  }

  void add_field(const Unknown& model, std::size_t index, BySize<Bandwidth>* curve) {
    add_curve(model, *curve, /*of_messages=*/true, [=](Topology& topology) -> auto& {
      return field_at<BySize<Bandwidth>>(topology, index);
    });
  }

  void add_field(const Unknown& model, std::size_t index, BySize<Seconds>* curve) {
    // Where none is given, a call is expected to cost about what a message does.
    const bool of_calls = curve == &host_.call_overhead;
    const bool given = !of_calls || curve->knots().back().value.value > 0;
    add_curve(
        model, given ? *curve : BySize<Seconds>{host_.overhead.best()}, !of_calls,
        [=](Topology& topology) -> auto& { return field_at<BySize<Seconds>>(topology, index); });
  }

  // An optional overhead replaces `overhead`, and only messages on the network tell the two apart.
  void add_field(const Unknown& model, std::size_t index, std::optional<BySize<Seconds>>* curve) {
    if (!*curve && !is_observed(is_on_network)) return;
    add_curve(model, curve->value_or(host_.overhead), /*of_messages=*/true,
              [=](Topology& topology) -> auto& {
                auto& own = field_at<std::optional<BySize<Seconds>>>(topology, index);
                return own ? *own : own.emplace();
              });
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
    // Below 64 bytes, the header determines the cost of a message.
    least = std::bit_floor(std::max<std::uint64_t>(least, 64));
    const int doublings = std::countr_zero(std::bit_ceil(std::max(most, least)) / least);
    const int spans = std::min(doublings / 3, count / observations_per_knot);
    std::vector<Bytes> knots{{least}};
    for (int i = 1; i <= spans; ++i)
      knots.push_back({least << static_cast<unsigned>(((doublings * i) + (spans / 2)) / spans)});
    return knots;
  }

  template <class Quantity, class Field>
  void add_curve(const Unknown& model, const BySize<Quantity>& start, bool of_messages,
                 Field field) {
    constexpr bool is_rate = std::is_same_v<Quantity, Bandwidth>;
    const Affects& affects = model.may_affect;
    const std::vector<Bytes> knots = knots_for(affects, of_messages);
    for (std::size_t i = 0; i < knots.size(); ++i) {
      const Bytes size = knots[i];
      const Bytes below = i == 0 ? Bytes{} : knots[i - 1];
      // The knots are set in order, and the first one discards the old curve.
      const auto set = [=](Topology& topology, double value) {
        BySize<Quantity>& curve = field(topology);
        auto all = i == 0 ? std::vector<typename BySize<Quantity>::Knot>{} : curve.knots();
        all.push_back({size, {value}});
        curve = BySize<Quantity>{std::move(all)};
      };
      unknowns_.push_back(
          {model.key, is_rate ? Unit::rate : Unit::time,
           is_rate ? cost_of(size / start.time(size)) : cost_of(start.time(size)),
           i == 0 ? guessed : between_knots, set,
           [=](const Observation& each) { return affects(each) && (i == 0 || each.size > below); },
           size});
    }
  }

  const Topology& topology_;
  const std::vector<Observation>& observations_;
  HostModel host_ = topology_.host;
  std::vector<Unknown> unknowns_;
};

}  // namespace

std::vector<Unknown> unknowns_of(const Topology& topology,
                                 const std::vector<Observation>& observations, FitScope scope) {
  UnknownList list{topology, observations};
  list.add_network(scope);
  list.add_host();
  return list.take();
}

Cluster with_values(const Topology& topology, const std::vector<Unknown>& unknowns) {
  auto changed = std::make_shared<Topology>(topology);
  for (const Unknown& unknown : unknowns) unknown.set(*changed, unknown.value());
  return Cluster{std::move(changed)};
}

}  // namespace tutti::scenarios

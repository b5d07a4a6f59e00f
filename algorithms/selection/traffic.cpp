#include "algorithms/selection/traffic.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "algorithms/selection/level_network.hpp"

namespace tutti::selection {
namespace {

template <class T>
void raise_to(T& most, T value) {
  most = std::max(most, value);
}

// A chain of flows, with its time at one of Traffic::sizes.
struct TimedChain {
  Traffic::FlowChain path;
  double seconds = 0;
};
using TimedChains = std::array<TimedChain, Traffic::sizes.size()>;

void raise_to(TimedChain& longest, const TimedChain& other) {
  if (other.seconds > longest.seconds) longest = other;
}

// The hash is the same on every machine, so even a collision could not make ranks disagree.
std::uint64_t hash_of(std::span<const Flow> flows, Network::FlowOptions options) {
  std::uint64_t hash = 1 + (options.striped ? 2U : 0U) + (options.spread ? 4U : 0U);
  const auto add = [&](std::uint64_t word) {
    hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
    hash ^= hash >> 29U;
  };
  const auto pair_of = [](int high, int low) {
    return (std::uint64_t{static_cast<std::uint32_t>(high)} << 32U) |
           static_cast<std::uint32_t>(low);
  };
  for (const Flow& flow : flows) {
    add(pair_of(flow.from, flow.to));
    add(pair_of(flow.round, (2 * flow.adapter) + (flow.combines ? 1 : 0)));
    add(std::bit_cast<std::uint64_t>(flow.share));
  }
  return hash;
}

}  // namespace

class TrafficMeter::Tables {
 public:
  Tables(const Network& network, Rank ranks)
      : network_(network),
        overheads_{network.costs({}, false).overhead, network.costs({}, true).overhead},
        links_(network.links()),
        ranks_(ranks) {
    constexpr Bytes usual{1 << 20};
    combine_per_byte_ = network.costs(usual, true).combine.value / usual.value;
    for (Bytes size{1UL << 32U}; size.value > 0 && network.costs(size, false).handshake;
         size.value /= 2)
      handshake_from_ = static_cast<double>(size.value);
  }

  Traffic measure(std::span<const Flow> flows, Network::FlowOptions options) {
    traffic_ = {};
    for (auto first = flows.begin(); first != flows.end();) {
      const auto last = std::find_if(first, flows.end(),
                                     [&](const Flow& flow) { return flow.round != first->round; });
      add_round({std::exchange(first, last), last}, options);
    }
    for (const std::uint32_t id : std::exchange(used_links_, {})) {
      raise_to(traffic_.busiest_link[links_[id].link.level],
               links_[id].total * links_[id].link.seconds_per_byte);
      links_[id].total = 0;
      links_[id].used = false;
    }
    for (const Flow& flow : flows) {
      for (const Rank end : {flow.from, flow.to}) retire(ranks_[end]);
    }
    std::ranges::transform(std::exchange(longest_, {}), traffic_.longest.begin(),
                           &TimedChain::path);
    const double each = 1 / std::max(1.0, static_cast<double>(flows.size()));
    traffic_.mean_latency = each * traffic_.mean_latency;
    traffic_.mean_seconds_per_byte *= each;
    traffic_.mean_seconds_per_byte_alone *= each;
    return std::move(traffic_);
  }

 private:
  struct LinkState {
    Network::LinkCost link;
    bool known = false;  // `link` has been asked for
    bool used = false;   // by this pattern
    double load = 0;     // in this round
    double total = 0;
  };
  struct RankState {
    TimedChains before;  // this round
    TimedChains after;
    Traffic::Work round;
    Traffic::Work total;
  };

  void retire(RankState& rank) {
    if (rank.total.sends + rank.total.receives == 0) return;
    for (std::size_t i = 0; i < longest_.size(); ++i) raise_to(longest_[i], rank.before[i]);
    Traffic::Work& most = traffic_.busiest_rank;
    raise_to(most.sends, rank.total.sends);
    raise_to(most.receives, rank.total.receives);
    raise_to(most.messages, rank.total.sends + rank.total.receives);
    raise_to(most.combined_share, rank.total.combined_share);
    rank = {};
  }

  std::span<const Network::Hop> hops_of(std::size_t flow) const {
    const std::size_t first = flow == 0 ? 0 : routes_.routes[flow - 1].end;
    return std::span{routes_.hops}.subspan(first, routes_.routes[flow].end - first);
  }

  void add_load(const Flow& flow, std::span<const Network::Hop> hops) {
    for (const Network::Hop hop : hops) {
      LinkState& state = links_[hop.link];
      if (!std::exchange(state.used, true)) {
        if (!std::exchange(state.known, true)) state.link = network_.link(hop.link);
        used_links_.push_back(hop.link);
      }
      const double load = flow.share * hop.share;
      state.load = state.link.shared ? state.load + load : std::max(state.load, load);
      state.total = state.link.shared ? state.total + load : std::max(state.total, load);
    }
    for (const auto work : {&RankState::round, &RankState::total}) {
      ++(ranks_[flow.from].*work).sends;
      ++(ranks_[flow.to].*work).receives;
      if (flow.combines) (ranks_[flow.to].*work).combined_share += flow.share;
    }
  }

  void follow(const Flow& flow, const Network::RoutedFlow& route,
              std::span<const Network::Hop> hops) {
    double together = 0;
    double alone = 0;
    for (const Network::Hop hop : hops) {
      const LinkState& state = links_[hop.link];
      raise_to(together, state.load * state.link.seconds_per_byte);
      raise_to(alone, flow.share * hop.share * state.link.seconds_per_byte);
    }
    traffic_.mean_latency += route.latency;
    traffic_.mean_seconds_per_byte += together;
    traffic_.mean_seconds_per_byte_alone += alone;

    RankState& from = ranks_[flow.from];
    RankState& to = ranks_[flow.to];
    const Seconds overhead = overheads_[route.through_memory ? 1 : 0];
    // A processor takes its messages one after another, so either end may hold this one up.
    const Seconds at_ends = (1 + std::max(from.round.sends, to.round.receives)) * overhead;
    for (std::size_t i = 0; i < Traffic::sizes.size(); ++i) {
      const double size = Traffic::sizes[i];
      const bool handshake = flow.share * size >= handshake_from_;
      // Continues `chain`, and keeps the result if it is longer than `longest`.
      const auto extend = [&](TimedChain& longest, const TimedChain& chain, Seconds latency,
                              Seconds work, double per_byte, double combined) {
        const double seconds =
            chain.seconds + (((handshake ? 3 : 1) * latency.value) + work.value +
                             (size * (per_byte + (combined * combine_per_byte_))));
        if (!(seconds > longest.seconds)) return;
        const Traffic::FlowChain& path = chain.path;
        longest = {{path.latency + latency, path.overhead + work, path.seconds_per_byte + per_byte,
                    path.combined_share + combined, path.needs_handshakes || handshake},
                   seconds};
      };
      const TimedChain& start = handshake && to.before[i].seconds > from.before[i].seconds
                                    ? to.before[i]
                                    : from.before[i];
      const double combined = to.round.combined_share;
      extend(from.after[i], start, handshake ? (2.0 / 3) * route.latency : Seconds{},
             from.round.sends * overhead, together, 0);
      extend(to.after[i], start, route.latency, at_ends, together, combined);
      extend(to.after[i], to.before[i], {}, (to.round.sends + to.round.receives) * overhead, 0,
             combined);
    }
  }

  void add_round(std::span<const Flow> flows, Network::FlowOptions options) {
    routes_.routes.clear();
    routes_.hops.clear();
    network_.route(flows, options, routes_);
    for (std::size_t i = 0; i < flows.size(); ++i) add_load(flows[i], hops_of(i));
    Traffic::Rounds round{.through_memory = true, .count = 1};
    for (std::size_t i = 0; i < flows.size(); ++i) {
      const Network::RoutedFlow& route = routes_.routes[i];
      follow(flows[i], route, hops_of(i));
      raise_to(round.share, flows[i].share);
      raise_to(round.latency, route.latency);
      round.through_memory = round.through_memory && route.through_memory;
    }
    for (const Network::Hop hop : routes_.hops) links_[hop.link].load = 0;
    for (const Flow& flow : flows) {
      for (const Rank end : {flow.from, flow.to}) {
        RankState& rank = ranks_[end];
        if (rank.round.sends + rank.round.receives == 0) continue;
        rank.before = rank.after;
        rank.round = {};
      }
    }
    note(round);
  }

  void note(const Traffic::Rounds& round) {
    raise_to(traffic_.largest_share, round.share);
    raise_to(traffic_.max_latency, round.latency);
    traffic_.latency_of_rounds += round.latency;
    traffic_.through_memory = traffic_.through_memory && round.through_memory;
    std::vector<Traffic::Rounds>& all = traffic_.rounds;
    if (all.empty() || all.back().share != round.share ||
        all.back().through_memory != round.through_memory)
      return all.push_back(round);
    ++all.back().count;
    all.back().latency += round.latency;
  }

  const Network& network_;
  std::array<Seconds, 2> overheads_;  // by whether it is through memory
  double combine_per_byte_ = 0;
  double handshake_from_ = HUGE_VAL;
  std::vector<LinkState> links_;
  std::vector<std::uint32_t> used_links_;
  std::vector<RankState> ranks_;
  Network::Routes routes_;
  TimedChains longest_;
  Traffic traffic_;
};

TrafficMeter::TrafficMeter(const Group& job)
    : network_(job.network() ? job.network() : std::make_shared<LevelNetwork>(job.hierarchy())),
      tables_(std::make_unique<Tables>(*network_, job.size())) {}

TrafficMeter::~TrafficMeter() = default;

const Traffic& TrafficMeter::measure(std::vector<Flow> flows, Network::FlowOptions options) const {
  const std::uint64_t key = hash_of(flows, options);
  if (const auto known = known_.find(key); known != known_.end()) return known->second;
  if (!std::ranges::is_sorted(flows, {}, &Flow::round))
    std::ranges::stable_sort(flows, {}, &Flow::round);
  return known_[key] = tables_->measure(flows, options);
}

}  // namespace tutti::selection

#include "algorithms/collectives/parts/portions.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "algorithms/selection/network.hpp"

namespace tutti::parts {
namespace {

// For each link, the seconds that a byte of each channel takes on it.
using LinkTimes = std::map<std::uint32_t, std::vector<double>>;

// Calls `use(flow, link, seconds)` with the time that a byte of the channel keeps each link busy.
template <class Use>
void for_each_hop(const Group& group, ListChannel list, int index, int count, const Use& use) {
  const selection::Network& network = *group.network();
  std::vector<Flow> flows;
  list(group, index, count, flows);
  for (Flow& flow : flows) {
    flow.from = group.job_rank(flow.from);
    flow.to = group.job_rank(flow.to);
  }
  selection::Network::Routes routes;
  network.route(flows, {}, routes);
  for (std::size_t hop = 0, flow = 0; hop < routes.hops.size(); ++hop) {
    while (routes.routes[flow].end <= hop) ++flow;
    const auto [id, share] = routes.hops[hop];
    const selection::Network::LinkCost link = network.link(id);
    if (link.shared && link.seconds_per_byte > 0)
      use(flows[flow], id, flows[flow].share * share * link.seconds_per_byte);
  }
}

LinkTimes link_times(const Group& group, ListChannel list, int count) {
  LinkTimes times;
  for (int index = 0; index < count; ++index) {
    for_each_hop(group, list, index, count, [&](const Flow&, std::uint32_t link, double seconds) {
      times.try_emplace(link, count).first->second[index] += seconds;
    });
  }
  return times;
}

std::vector<double> rates_in_rounds(const Group& group, ListChannel list, int count) {
  std::vector<double> rates;
  for (int index = 0; index < count; ++index) {
    std::map<std::pair<int, std::uint32_t>, double> loads;  // by round and link
    std::map<int, double> rounds;
    for_each_hop(group, list, index, count,
                 [&](const Flow& flow, std::uint32_t link, double seconds) {
                   const double load = loads[{flow.round, link}] += seconds;
                   rounds[flow.round] = std::max(rounds[flow.round], load);
                 });
    double time = 0;
    for (const auto& [round, seconds] : rounds) time += seconds;
    if (time == 0) return std::vector(count, 1.0);
    rates.push_back(1 / time);
  }
  return rates;
}

// All rates rise together, and a channel stops when one of its links is full.
std::vector<double> fair_rates(const LinkTimes& times, int count) {
  std::vector<double> rates(count);
  while (std::ranges::count(rates, 0.0) > 0) {
    double level = HUGE_VAL;
    const std::vector<double>* fullest = nullptr;
    for (const auto& [link, by_channel] : times) {
      double used = 0;
      double rising = 0;
      for (int i = 0; i < count; ++i) {
        used += rates[i] * by_channel[i];
        if (rates[i] == 0) rising += by_channel[i];
      }
      if (rising > 0 && (1 - used) / rising < level)
        std::tie(level, fullest) = std::pair{(1 - used) / rising, &by_channel};
    }
    if (fullest == nullptr || !(level > 0)) return std::vector(count, 1.0);
    for (int i = 0; i < count; ++i) {
      if (rates[i] == 0 && (*fullest)[i] > 0) rates[i] = level;
    }
  }
  return rates;
}

Portion equal_portion(int index, int count) {
  return {static_cast<std::uint16_t>(index), static_cast<std::uint16_t>(index + 1),
          static_cast<std::uint16_t>(count)};
}

std::vector<Portion> portions_for(const std::vector<double>& rates) {
  constexpr std::uint16_t parts = 1U << 15U;
  const auto count = static_cast<int>(rates.size());
  std::vector<Portion> portions;
  if (const auto [least, most] = std::ranges::minmax(rates); most < 1.001 * least) {
    for (int index = 0; index < count; ++index) portions.push_back(equal_portion(index, count));
    return portions;
  }
  const double total = std::accumulate(rates.begin(), rates.end(), 0.0);
  double sum = 0;
  std::uint16_t first = 0;
  for (const double rate : rates) {
    const auto last = static_cast<std::uint16_t>(std::lround(parts * (sum += rate) / total));
    portions.push_back({std::exchange(first, last), last, parts});
  }
  return portions;
}

struct KnownPortions {
  struct Entry {
    ListChannel list;
    std::vector<Portion> portions;
  };

  explicit KnownPortions(const Group& /*group*/) {}

  mutable std::vector<Entry> entries;
};

}  // namespace

Parameter shares_parameter() {
  return {.name = "shares",
          .kind = Parameter::Kind::word,
          .default_value = "rate",
          .help = "whether a channel's share of the vector follows the rate of its links",
          .words = {"rate", "equal"}};
}

Portion portion_of(const Group& group, ListChannel list, int index, int count, Rating rating) {
  if (rating == Rating::none || count == 1 || group.size() == 1 || !group.network() ||
      !group.network()->is_uneven())
    return equal_portion(index, count);
  std::vector<KnownPortions::Entry>& entries = group.cached<KnownPortions>().entries;
  for (const KnownPortions::Entry& entry : entries) {
    if (entry.list == list && std::ssize(entry.portions) == count) return entry.portions[index];
  }
  const std::vector<double> rates = rating == Rating::together
                                        ? fair_rates(link_times(group, list, count), count)
                                        : rates_in_rounds(group, list, count);
  entries.push_back({list, portions_for(rates)});
  return entries.back().portions[index];
}

}  // namespace tutti::parts

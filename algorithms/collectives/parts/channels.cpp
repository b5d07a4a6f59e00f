#include "algorithms/collectives/parts/channels.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <unordered_map>

#include "algorithms/runtime/topology_order.hpp"

namespace tutti::parts {
namespace {

// A GPU fabric carries no more than about this many adapters do, so more would only add messages.
constexpr int max_channels_by_default = 32;

int modulo(int value, int divisor) { return ((value % divisor) + divisor) % divisor; }

}  // namespace

Parameter channels_parameter() {
  return {.name = "channels",
          .default_value = "auto",
          .help = "shares of the vector that take different adapters, up to 64",
          .maximum = max_channels};
}

Channels::Channels(const Group& group)
    : geometry_(&group.geometry()),
      domain_of_(group.size()),
      host_adapters_(std::numeric_limits<int>::max()) {
  std::unordered_map<int, Rank> numbers;
  std::vector<int> adapters;
  std::vector<bool> host_counted(group.hierarchy().domains(0));
  for (const Rank rank : detail::TopologyOrder::of(group).ranks) {
    const Geometry::Position& position = geometry_->positions[rank];
    const Rank domain = numbers.try_emplace(position.gpu_domain, domains()).first->second;
    members_.resize(numbers.size());
    adapters.resize(numbers.size());
    members_[domain].push_back(rank);
    domain_of_[rank] = domain;
    largest_ = std::max(largest_, size_of(domain));
    host_adapters_ = std::clamp(position.adapters, 1, host_adapters_);
    const int host = group.hierarchy().domain(0, rank);
    if (!host_counted[host]) adapters[domain] += position.adapters;
    host_counted[host] = true;
  }
  domain_adapters_ = std::max(1, std::ranges::min(adapters));
}

int Channels::balanced(int least) const {
  if (!geometry_->gpu_mesh || largest_ < 3) return std::min(least, max_channels);
  // An odd number of ranks takes the mirror images too, and so does a ring within one domain.
  const int orders = domains() == 1 ? 2 * (largest_ - 1) : largest_ * (1 + (largest_ % 2));
  return std::min(std::lcm(least, orders), max_channels);
}

int Channels::count(std::size_t asked) const {
  if (asked > 0) return static_cast<int>(asked);
  if (domains() == 1) return balanced(1);
  return balanced(std::min(domain_adapters_, std::max(host_adapters_, max_channels_by_default)));
}

int Channels::offset(int channel, Rank size, Rank step) const {
  if (!geometry_->gpu_mesh) return step;
  const int zigzag = step % 2 == 1 ? (step + 1) / 2 : -step / 2;
  return (channel / size) % 2 == 0 ? zigzag : -zigzag;
}

Rank Channels::visit(int channel, Rank domain, Rank step, bool mirrored) const {
  const Rank size = size_of(domain);
  const int away = offset(channel, size, step);
  return members_[domain][modulo(channel + (mirrored ? -away : away), size)];
}

int Channels::adapter(int channel, int count, Rank domain, Rank step) const {
  const Rank size = size_of(domain);
  const int place = channel + offset(channel, size, step);
  const int rail = geometry_->positions[visit(channel, domain, step)].rail;
  // Where channels outnumber ranks, the later ones move on to other rails.
  return modulo(rail + modulo(place, count) - modulo(place, size), host_adapters_);
}

Ring Channels::ring(int channel, bool alternates, Rank rank) const {
  Tour& tour = tours_[{channel, alternates}];
  if (!tour.ranks.empty()) return {tour.ranks, tour.positions[rank]};

  // The step back to the start would load some links of a mesh twice, so one rank stays outside
  // the pattern and takes that step.
  if (const Rank others = largest_ - 1; geometry_->gpu_mesh && domains() == 1 && others > 0) {
    for (Rank step = 0; step < others; ++step)
      tour.ranks.push_back(members_[0][modulo(channel + offset(channel, others, step), others)]);
    tour.ranks.push_back(members_[0][others]);
  } else {
    for (Rank domain = 0; domain < domains(); ++domain) {
      const Rank last = size_of(domain) - 1;
      const bool backwards = alternates && domain % 2 == 1;
      for (Rank step = 0; step <= last; ++step)
        tour.ranks.push_back(visit(channel, domain, backwards ? last - step : step));
    }
  }
  tour.positions.resize(tour.ranks.size());
  for (Rank position = 0; const Rank member : tour.ranks) tour.positions[member] = position++;
  return {tour.ranks, tour.positions[rank]};
}

}  // namespace tutti::parts

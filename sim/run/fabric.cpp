#include "sim/run/fabric.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace tutti::sim {
namespace {

constexpr double unlimited = std::numeric_limits<double>::infinity();
// Sums of rates are rounded.
constexpr double slack = 1 + 1e-9;

}  // namespace

Fabric::Fabric(const Cluster& cluster, const topology::Placement& placement, bool bypass)
    : cluster_(cluster),
      placement_(placement),
      bypass_(bypass),
      first_memory_(topology::link_count(cluster)),
      first_copier_(first_memory_ + cluster.hosts()),
      links_(first_copier_ + placement.locations.size()) {}

void Fabric::route(Rank from, Rank to, Path& path) {
  path.timer_.path = path.shared_end_.path = &path;
  path.hops_.clear();
  path.latency_ = {};
  path.peak_rate_ = unlimited;
  const topology::RankLocation source = placement_.locations[from];
  const topology::RankLocation target = placement_.locations[to];
  if (source.host == target.host) {
    const topology::HostModel& host = topology::host_model(cluster_);
    Link& memory = links_[first_memory_ + source.host];
    Link& copier = links_[first_copier_ + from];
    memory.rate = memory.capacity = host.memory_bandwidth.value;
    memory.latency = host.memory_latency;
    copier.rate = copier.capacity = host.copy_rate.value;
    add_hop(path, memory);
    add_hop(path, copier);
    return;
  }
  topology::route(cluster_, source, target, route_);
  path.hops_.reserve(route_.size());
  for (const topology::LinkId id : route_) {
    Link& link = links_[id];
    if (link.rate == 0) {
      const topology::Link model = topology::link(cluster_, id);
      link.rate = model.goodput.value;
      link.capacity = model.shared ? link.rate : unlimited;
      link.latency = model.latency;
    }
    add_hop(path, link);
  }
}

void Fabric::add_hop(Path& path, Link& link) {
  path.hops_.push_back({&link, &path});
  path.latency_ += link.latency;
  path.peak_rate_ = std::min(path.peak_rate_, link.rate);
}

bool Fabric::start_flow(Path& path, double bytes, double counted_bytes, Event& done) {
  for (const Hop& hop : path.hops_) hop.link->bytes += counted_bytes;
  if (bytes == 0 || path.peak_rate_ == unlimited) return false;
  path.done_ = &done;
  bool fits = bypass_;
  for (const Hop& hop : path.hops_) {
    Link& link = *hop.link;
    link.demand += path.peak_rate_;
    if (link.demand > slack * link.capacity) hand_over_flows_of(link);
    fits = fits && link.demand <= slack * link.capacity;
  }
  if (!fits) {
    share(path, bytes);
    return true;
  }
  for (Hop& hop : path.hops_) {
    if (hop.link->capacity != unlimited)
      hop.next_alone = std::exchange(hop.link->first_alone, &hop);
  }
  const Seconds duration{bytes / path.peak_rate_};
  path.alone_ = true;
  path.end_alone_ = engine_.now() + duration;
  ++path.ends_awaited_;
  engine_.after(duration, path.timer_);
  return true;
}

void Fabric::hand_over_flows_of(Link& link) {
  while (link.first_alone != nullptr) {
    Path& path = *link.first_alone->path;
    const Seconds left = path.end_alone_ - engine_.now();
    unlist(path);
    if (left > Engine::precision) {
      share(path, left.value * path.peak_rate_);
      continue;
    }
    // It ends at this very moment, so it meets no other flow.
    for (const Hop& hop : path.hops_) hop.link->demand -= path.peak_rate_;
    path.has_left_ = true;
  }
}

void Fabric::share(Path& path, double bytes) {
  ++path.ends_awaited_;
  const Joining flow{&path, bytes, engine_.now()};
  if (!engine_.before_tick()) return start_in_simgrid(flow);
  if (joining_.empty()) engine_.at_tick(*this);
  joining_.push_back(flow);
}

void Fabric::happen() {
  for (const Joining& flow : joining_) start_in_simgrid(flow);
  joining_.clear();
}

void Fabric::start_in_simgrid(const Joining& flow) {
  Path& path = *flow.path;
  double overload = 1;
  resources_.clear();
  for (const Hop& hop : path.hops_) {
    const Link& link = *hop.link;
    if (link.rate == unlimited) continue;
    overload = std::max(overload, link.demand / link.capacity);
    resources_.push_back(
        engine_.resource(&link - links_.data(), {link.rate}, link.capacity != unlimited));
  }
  if (overload > slack) ++shared_flows_;
  // A flow that has waited for the tick is credited with what it would have moved meanwhile. As
  // much is lost on average by the flows that end, whose shares stay idle until the next tick.
  const double likely_rate = path.peak_rate_ / overload;
  const double moved = (engine_.now() - flow.since).value * likely_rate;
  engine_.start_flow(resources_, flow.bytes - moved, {flow.bytes / likely_rate}, path.shared_end_);
}

void Fabric::unlist(Path& path) {
  path.alone_ = false;
  for (Hop& hop : path.hops_) {
    if (hop.link->capacity == unlimited) continue;
    Hop** place = &hop.link->first_alone;
    while (*place != &hop) place = &(*place)->next_alone;
    *place = hop.next_alone;
  }
}

void Fabric::Path::End::happen() {
  if (--path->ends_awaited_ > 0) return;
  if (path->alone_) unlist(*path);
  if (!std::exchange(path->has_left_, false)) {
    for (const Hop& hop : path->hops_) hop.link->demand -= path->peak_rate_;
  }
  path->done_->happen();
}

void Fabric::record_bytes(Result& result) const {
  result.link_bytes.reserve(first_memory_);
  for (std::size_t i = 0; i < first_copier_; ++i) {
    (i < first_memory_ ? result.link_bytes : result.host_bytes).push_back(links_[i].bytes);
  }
}

}  // namespace tutti::sim

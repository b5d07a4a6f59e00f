#include "sim/run/fabric.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "sim/model/topology.hpp"

namespace tutti::sim {
namespace {

constexpr double unlimited = std::numeric_limits<double>::infinity();
// Sums of rates are rounded.
constexpr double slack = 1 + 1e-9;

}  // namespace

Fabric::Fabric(const Cluster& cluster, std::span<const topology::RankLocation> locations,
               bool bypass)
    : cluster_(cluster),
      locations_(locations),
      bypass_(bypass),
      first_copier_(cluster.topology().end_of_pools()),
      links_(first_copier_ + locations.size()),
      balancer_(cluster) {}

void Fabric::route(Rank from, Rank to, topology::Way way, Route& route) {
  topology::find_route(cluster_, locations_[from], locations_[to], way, route_);
  route.medium_ = route_.medium;
  lay(route.path_, route_.links_of(route_.paths.front()));
  if (route_.medium == topology::Route::Medium::memory) {
    Link& copier = links_[first_copier_ + from];
    copier.rate = copier.capacity = topology::host_model(cluster_).copy_rate.best().value;
    add_hop(route.path_, copier);
  }
  route.branches_.reset();
  if (route_.paths.size() == 1) return;
  route.branches_ = std::make_unique<Branches>();
  route.branches_->fabric = this;
  route.branches_->route = route_;
  route.branches_->paths.resize(route_.paths.size());
}

void Fabric::lay(Path& path, std::span<const topology::LinkId> links) {
  path.timer_.path = path.shared_end_.path = &path;
  path.hops_.clear();
  path.hops_.reserve(links.size());
  path.latency_ = {};
  path.peak_rate_ = unlimited;
  for (const topology::LinkId id : links) {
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

bool Fabric::start(Route& route, const Load& load, Event& done) {
  if (!route.branches_) return start_flow(route.path_, load, done);
  Branches& branches = *route.branches_;
  if (load.bytes == 0) return false;
  if (branches.route.adaptive_rate.value > 0) balancer_.add(branches.route, load.bytes);
  branches.done = &done;
  for (std::size_t i = 0; i < branches.paths.size(); ++i) {
    const topology::Route::Path& branch = branches.route.paths[i];
    if (branch.share == 0) continue;
    if (branches.paths[i].hops_.empty()) lay(branches.paths[i], branches.route.links_of(branch));
    const Load part{branch.share * load.bytes, branch.share * load.counted_bytes, load.efficiency,
                    load.work};
    if (start_flow(branches.paths[i], part, branches)) ++branches.flowing;
  }
  return branches.flowing > 0;
}

void Fabric::Branches::happen() {
  if (--flowing > 0) return;
  if (route.adaptive_rate.value > 0) fabric->balancer_.remove(route);
  done->happen();
}

bool Fabric::start_flow(Path& path, const Load& load, Event& done) {
  const double bytes = load.bytes / load.efficiency;
  const double work = load.counted_bytes / load.efficiency;
  for (const Hop& hop : path.hops_) {
    hop.link->bytes += load.counted_bytes;
    hop.link->work += work;
  }
  if (load.work != nullptr) {
    load.work->resize(links_.size());
    for (const Hop& hop : path.hops_) (*load.work)[hop.link - links_.data()] += work;
  }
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
  const std::size_t first_memory = topology::link_count(cluster_);
  result.link_bytes.resize(first_memory);
  result.link_seconds.resize(first_memory);
  result.host_bytes.resize(cluster_.hosts());
  std::vector<double> work(first_copier_);
  for (topology::LinkId id = 0; id < first_copier_; ++id) {
    const Link& link = links_[id];
    if (link.bytes == 0) continue;
    work[id] = link.work;
    topology::for_each_carrier(cluster_, id, [&](topology::LinkId carrier, double share) {
      const bool is_cable = carrier < first_memory;
      (is_cable ? result.link_bytes[carrier] : result.host_bytes[carrier - first_memory]) +=
          share * link.bytes;
      const Seconds busy{share * link.work / topology::link(cluster_, carrier).goodput.value};
      if (is_cable) result.link_seconds[carrier] += static_cast<float>(busy.value);
    });
  }
  result.busiest = busiest(work);
}

BusyLink Fabric::busiest(std::span<const double> work) const {
  BusyLink busiest;
  for (topology::LinkId id = 0; id < std::min(work.size(), first_copier_); ++id) {
    if (work[id] == 0 || links_[id].capacity == unlimited) continue;
    topology::for_each_carrier(cluster_, id, [&](topology::LinkId carrier, double share) {
      const Seconds busy{share * work[id] / topology::link(cluster_, carrier).goodput.value};
      // Of equally busy ones the first is named, whatever the rounding.
      if (busy > slack * busiest.busy) busiest = {carrier, busy};
    });
  }
  return busiest;
}

}  // namespace tutti::sim

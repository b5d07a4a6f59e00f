#include "sim/run/fabric.hpp"

#include <algorithm>
#include <limits>

#include "sim/model/names.hpp"
#include "sim/model/topology.hpp"

namespace tutti::sim {
namespace {

constexpr double unlimited = std::numeric_limits<double>::infinity();
// Sums of rates are rounded.
constexpr double slack = 1 + 1e-9;

}  // namespace

Fabric::Fabric(const Cluster& cluster, std::span<const topology::RankLocation> locations,
               const Folding& folding, bool bypass)
    : cluster_(cluster),
      locations_(locations),
      folding_(folding),
      bypass_(bypass),
      first_copier_(cluster.topology().end_of_pools()),
      resources_(first_copier_ + locations.size()),
      balancer_(cluster) {}

void Fabric::route(Rank from, Rank to, topology::RouteOptions options, MessagePath& path) {
  topology::find_route(cluster_, locations_[from], locations_[to], options, route_);
  path.medium_ = route_.medium;
  path.flow_.class_size_ = folding_.ranks.size_of(from);
  assign_links(path.flow_, route_.links_of(route_.paths.front()));
  if (route_.medium == topology::Route::Medium::memory) {
    ResourceState& copier = resources_[first_copier_ + from];
    copier.rate = copier.capacity = topology::host_model(cluster_).copy_rate.best().value;
    add_usage(path.flow_, copier, 1);
  }
  path.branches_.reset();
  if (route_.paths.size() == 1) return;
  path.branches_ = std::make_unique<Branches>();
  path.branches_->fabric = this;
  path.branches_->route = route_;
  path.branches_->flows.resize(route_.paths.size());
  for (FlowState& flow : path.branches_->flows) flow.class_size_ = path.flow_.class_size_;
}

void Fabric::assign_links(FlowState& flow, std::span<const topology::LinkId> links) {
  flow.timer_.flow = flow.simgrid_end_.flow = &flow;
  flow.usages_.clear();
  flow.usages_.reserve(links.size());
  flow.latency_ = {};
  flow.peak_rate_ = unlimited;
  for (const topology::LinkId id : links) {
    ResourceState& resource = resources_[folding_.links.first_of(id)];
    if (resource.rate == 0) {
      const topology::LinkModel link = topology::link(cluster_, id);
      resource.rate = link.goodput.value;
      resource.capacity = link.shared ? resource.rate : unlimited;
      resource.latency = link.latency;
    }
    add_usage(flow, resource, static_cast<double>(flow.class_size_) / folding_.links.size_of(id));
  }
}

void Fabric::add_usage(FlowState& flow, ResourceState& resource, double coefficient) {
  std::vector<Usage>& usages = flow.usages_;
  flow.latency_ += resource.latency;
  if (resource.last_usage >= usages.size() || usages[resource.last_usage].resource != &resource) {
    resource.last_usage = usages.size();
    usages.push_back({&resource, &flow});
  }
  const double total = usages[resource.last_usage].coefficient += coefficient;
  flow.peak_rate_ = std::min({flow.peak_rate_, resource.rate, resource.capacity / total});
}

bool Fabric::start(MessagePath& path, const Load& load, Event& done) {
  if (!path.branches_) return start_flow(path.flow_, load, done);
  Branches& branches = *path.branches_;
  if (load.bytes == 0) return false;
  if (branches.route.adaptive_rate.value > 0) balancer_.add(branches.route, load.bytes);
  branches.done = &done;
  for (std::size_t i = 0; i < branches.flows.size(); ++i) {
    const auto& branch = branches.route.paths[i];
    FlowState& flow = branches.flows[i];
    if (branch.share == 0) continue;
    if (flow.usages_.empty()) assign_links(flow, branches.route.links_of(branch));
    const Load part{branch.share * load.bytes, branch.share * load.counted_bytes, load.efficiency,
                    load.work};
    if (start_flow(flow, part, branches)) ++branches.flowing;
  }
  return branches.flowing > 0;
}

void Fabric::Branches::happen() {
  if (--flowing > 0) return;
  if (route.adaptive_rate.value > 0) fabric->balancer_.remove(route);
  done->happen();
}

bool Fabric::start_flow(FlowState& flow, const Load& load, Event& done) {
  const double bytes = load.bytes / load.efficiency;
  const double counted = load.counted_bytes / flow.class_size_;
  const double work = counted / load.efficiency;
  for (const Usage& usage : flow.usages_) {
    usage.resource->bytes += usage.coefficient * counted;
    usage.resource->work += usage.coefficient * work;
  }
  if (load.work != nullptr) {
    load.work->resize(resources_.size());
    for (const Usage& usage : flow.usages_)
      (*load.work)[usage.resource - resources_.data()] += usage.coefficient * work;
  }
  if (bytes == 0 || flow.peak_rate_ == unlimited) return false;
  flow.done_ = &done;
  bool fits = bypass_;
  for (const Usage& usage : flow.usages_) {
    ResourceState& resource = *usage.resource;
    resource.demand += usage.coefficient * flow.peak_rate_;
    if (resource.demand <= slack * resource.capacity) continue;
    hand_over_flows_of(resource);
    fits = fits && resource.demand <= slack * resource.capacity;
  }
  if (!fits) {
    hand_over(flow, bytes);
    return true;
  }
  for (Usage& usage : flow.usages_) {
    if (usage.resource->capacity != unlimited)
      usage.next_bypassing = std::exchange(usage.resource->first_bypassing, &usage);
  }
  const Seconds duration{bytes / flow.peak_rate_};
  flow.bypassing_ = true;
  flow.timer_due_ = engine_.now() + duration;
  ++flow.ends_awaited_;
  engine_.after(duration, flow.timer_);
  return true;
}

void Fabric::hand_over_flows_of(ResourceState& resource) {
  while (resource.first_bypassing != nullptr) {
    FlowState& flow = *resource.first_bypassing->flow;
    const Seconds left = flow.timer_due_ - engine_.now();
    end_bypass(flow);
    if (left > Engine::precision) {
      hand_over(flow, left.value * flow.peak_rate_);
      continue;
    }
    // The flow ends at this very moment, so it meets no other.
    withdraw_demand(flow);
    flow.left_early_ = true;
  }
}

void Fabric::hand_over(FlowState& flow, double bytes) {
  ++flow.ends_awaited_;
  const JoiningFlow joining{&flow, bytes, engine_.now()};
  if (!engine_.before_tick()) return start_in_simgrid(joining);
  if (joining_.empty()) engine_.at_tick(*this);
  joining_.push_back(joining);
}

void Fabric::happen() {
  for (const JoiningFlow& joining : joining_) start_in_simgrid(joining);
  joining_.clear();
}

void Fabric::start_in_simgrid(const JoiningFlow& joining) {
  FlowState& flow = *joining.flow;
  double overload = 1;
  simgrid_path_.clear();
  for (const Usage& usage : flow.usages_) {
    const ResourceState& resource = *usage.resource;
    if (resource.rate == unlimited) continue;
    overload = std::max(overload, resource.demand / resource.capacity);
    Engine::Resource* link = engine_.resource(&resource - resources_.data(), {resource.rate},
                                              resource.capacity != unlimited);
    // SimGrid counts a link as often as the path names it.
    for (int i = 0; i < usage.coefficient; ++i) simgrid_path_.push_back(link);
  }
  if (overload > slack) ++contended_flows_;
  // A flow that has waited for the tick is credited with what it would have moved meanwhile. As
  // much is lost on average by the flows that end, whose shares stay idle until the next tick.
  const double likely_rate = flow.peak_rate_ / overload;
  const double moved = (engine_.now() - joining.since).value * likely_rate;
  engine_.start_flow(simgrid_path_, joining.bytes - moved, {joining.bytes / likely_rate},
                     flow.simgrid_end_);
}

void Fabric::end_bypass(FlowState& flow) {
  flow.bypassing_ = false;
  for (Usage& usage : flow.usages_) {
    if (usage.resource->capacity == unlimited) continue;
    Usage** place = &usage.resource->first_bypassing;
    while (*place != &usage) place = &(*place)->next_bypassing;
    *place = usage.next_bypassing;
  }
}

void Fabric::withdraw_demand(const FlowState& flow) {
  for (const Usage& usage : flow.usages_)
    usage.resource->demand -= usage.coefficient * flow.peak_rate_;
}

void Fabric::FlowState::End::happen() {
  if (--flow->ends_awaited_ > 0) return;
  if (flow->bypassing_) end_bypass(*flow);
  if (!std::exchange(flow->left_early_, false)) withdraw_demand(*flow);
  flow->done_->happen();
}

CarriedTraffic Fabric::carried() const {
  const std::size_t first_memory = topology::link_count(cluster_);
  CarriedTraffic carried{std::vector<double>(first_memory),
                         std::vector<float>(first_memory),
                         std::vector<double>(cluster_.hosts()),
                         {}};
  std::vector<double> work(first_copier_);
  for (topology::LinkId id = 0; id < first_copier_; ++id) {
    const ResourceState& resource = resources_[folding_.links.first_of(id)];
    if (resource.bytes == 0) continue;
    work[id] = resource.work;
    topology::for_each_carrier(cluster_, id, [&](topology::LinkId carrier, double share) {
      if (carrier >= first_memory) {
        carried.host_bytes[carrier - first_memory] += share * resource.bytes;
        return;
      }
      carried.link_bytes[carrier] += share * resource.bytes;
      carried.link_seconds[carrier] += static_cast<float>(
          share * resource.work / topology::link(cluster_, carrier).goodput.value);
    });
  }
  carried.bottleneck = bottleneck(work);
  return carried;
}

Bottleneck Fabric::bottleneck(std::span<const double> work) const {
  topology::LinkId busiest = 0;
  Seconds longest;
  for (topology::LinkId id = 0; id < std::min(work.size(), first_copier_); ++id) {
    const topology::LinkId first = folding_.links.first_of(id);
    if (work[first] == 0 || resources_[first].capacity == unlimited) continue;
    topology::for_each_carrier(cluster_, id, [&](topology::LinkId carrier, double share) {
      const Seconds busy{share * work[first] / topology::link(cluster_, carrier).goodput.value};
      // Links whose times differ only by rounding tie, and the first of them is named.
      if (busy <= slack * longest) return;
      busiest = carrier;
      longest = busy;
    });
  }
  if (longest.value == 0) return {};
  const topology::Topology& topology = cluster_.topology();
  if (busiest < topology.first_memory())
    return {Bottleneck::Kind::link, topology::link_name(cluster_, busiest), longest};
  return {Bottleneck::Kind::memory, topology.names[busiest - topology.first_memory()], longest};
}

}  // namespace tutti::sim

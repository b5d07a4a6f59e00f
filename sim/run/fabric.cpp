#include "sim/run/fabric.hpp"

#include <algorithm>

#include "sim/model/names.hpp"
#include "sim/model/topology.hpp"

namespace tutti::sim {

Fabric::Fabric(const Cluster& cluster, std::span<const topology::RankLocation> locations,
               const Folding& folding, Sharing& sharing)
    : cluster_(cluster),
      locations_(locations),
      folding_(folding),
      sharing_(sharing),
      first_copier_(cluster.topology().end_of_pools()),
      resources_(first_copier_ + locations.size()),
      balancer_(cluster) {}

void Fabric::route(Rank from, Rank to, topology::RouteOptions options, MessagePath& path) {
  topology::find_route(cluster_, locations_[from], locations_[to], options, route_);
  path.medium_ = route_.medium;
  path.flow_.class_size = folding_.ranks.size_of(from);
  assign_links(path.flow_, route_.links_of(route_.paths.front()));
  if (route_.medium == topology::Route::Medium::memory) {
    const std::size_t id = first_copier_ + from;
    if (resources_[id] == nullptr)
      add_resource(id, topology::host_model(cluster_).copy_rate.best(), true, {});
    add_usage(path.flow_, *resources_[id], 1);
  }
  path.branches_.reset();
  if (route_.paths.size() == 1) return;
  path.branches_ = std::make_unique<Branches>();
  path.branches_->fabric = this;
  path.branches_->route = route_;
  path.branches_->flows.resize(route_.paths.size());
  for (FlowState& flow : path.branches_->flows) flow.class_size = path.flow_.class_size;
}

Fabric::ResourceState& Fabric::add_resource(std::size_t id, Bandwidth rate, bool shared,
                                            Seconds latency) {
  ResourceState& resource = used_resources_.emplace_back();
  resource.id = static_cast<std::uint32_t>(id);
  resource.rate = rate.value;
  resource.capacity = shared ? rate.value : unlimited;
  resource.latency = latency;
  return *(resources_[id] = &resource);
}

void Fabric::assign_links(FlowState& flow, std::span<const topology::LinkId> links) {
  flow.usages.clear();
  flow.usages.reserve(links.size());
  flow.latency = {};
  flow.peak_rate = unlimited;
  for (const topology::LinkId id : links) {
    const topology::LinkId first = folding_.links.first_of(id);
    ResourceState* resource = resources_[first];
    if (resource == nullptr) {
      const topology::LinkModel link = topology::link(cluster_, id);
      resource = &add_resource(first, link.goodput, link.shared, link.latency);
    }
    add_usage(flow, *resource, static_cast<double>(flow.class_size) / folding_.links.size_of(id));
  }
}

void Fabric::add_usage(FlowState& flow, ResourceState& resource, double coefficient) {
  std::vector<Allocation::Usage>& usages = flow.usages;
  flow.latency += resource.latency;
  if (resource.last_usage >= usages.size() || usages[resource.last_usage].resource != &resource) {
    resource.last_usage = static_cast<std::uint32_t>(usages.size());
    usages.push_back({&resource});
  }
  const double total = usages[resource.last_usage].coefficient += coefficient;
  flow.peak_rate = std::min({flow.peak_rate, resource.rate, resource.capacity / total});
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
    if (flow.usages.empty()) assign_links(flow, branches.route.links_of(branch));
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
  const double counted = load.counted_bytes / flow.class_size;
  const double work = counted / load.efficiency;
  if (load.work != nullptr) load.work->resize(resources_.size());
  for (const Allocation::Usage& usage : flow.usages) {
    auto& resource = static_cast<ResourceState&>(*usage.resource);
    resource.bytes += usage.coefficient * counted;
    resource.work += usage.coefficient * work;
    if (load.work != nullptr) (*load.work)[resource.id] += usage.coefficient * work;
  }
  if (bytes == 0 || flow.peak_rate == unlimited) return false;
  sharing_.start(flow, bytes, done);
  return true;
}

CarriedTraffic Fabric::carried() const {
  const std::size_t first_memory = topology::link_count(cluster_);
  CarriedTraffic carried{std::vector<double>(first_memory),
                         std::vector<float>(first_memory),
                         std::vector<double>(cluster_.hosts()),
                         {}};
  std::vector<double> work(first_copier_);
  for (topology::LinkId id = 0; id < first_copier_; ++id) {
    const ResourceState* used = resources_[folding_.links.first_of(id)];
    if (used == nullptr || used->bytes == 0) continue;
    const ResourceState& resource = *used;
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
    if (work[first] == 0 || resources_[first]->capacity == unlimited) continue;
    topology::for_each_carrier(cluster_, id, [&](topology::LinkId carrier, double share) {
      const Seconds busy{share * work[first] / topology::link(cluster_, carrier).goodput.value};
      // Links whose times differ only by rounding tie, and the first of them is named.
      if (busy <= (1 + 1e-9) * longest) return;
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

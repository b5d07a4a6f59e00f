#include "algorithms/selection/cluster_model.hpp"

#include <fmt/core.h>

#include <set>
#include <tutti/error.hpp>

#include "sim/formats/digest.hpp"
#include "sim/formats/host_finder.hpp"
#include "sim/formats/load.hpp"
#include "sim/model/placement.hpp"

namespace tutti::topology {
namespace {

class LoadedCluster final : public selection::ClusterModel {
 public:
  explicit LoadedCluster(Cluster cluster) : cluster_(std::move(cluster)) {}

  std::uint64_t digest() const override { return digest_of(cluster_.topology()); }

  std::shared_ptr<const Group> place(const Hierarchy& hierarchy,
                                     std::span<const std::string> hosts) const override {
    std::vector<HostId> places = by_name(hierarchy, hosts);
    const bool stand_ins = places.empty();
    if (stand_ins) places = first_hosts(hierarchy);
    Placement placement = place_on_hosts(cluster_, {}, places);
    // What the job knows of its switches is surer than where stand-ins lie.
    if (stand_ins && hierarchy.levels() > 1) placement.hierarchy = hierarchy;
    return std::shared_ptr<const Group>{new Group{placement.group()}};
  }

 private:
  // Empty if the names do not tell where the job is.
  std::vector<HostId> by_name(const Hierarchy& hierarchy,
                              std::span<const std::string> hosts) const {
    if (std::ranges::none_of(hosts, [&](const std::string& name) { return finder_.knows(name); }))
      return {};
    std::vector<HostId> places;
    for (const std::string& name : hosts) places.push_back(finder_.find(name));
    // Containers may have one name and yet be hosts of their own.
    const std::set<HostId> distinct{places.begin(), places.end()};
    return std::ssize(distinct) == hierarchy.domains(0) ? places : std::vector<HostId>{};
  }

  std::vector<HostId> first_hosts(const Hierarchy& hierarchy) const {
    if (std::cmp_greater(hierarchy.domains(0), cluster_.hosts())) {
      throw InputError(fmt::format("the job has {} hosts, but the cluster only {}",
                                   hierarchy.domains(0), cluster_.hosts()));
    }
    std::vector<HostId> places;
    for (Rank rank = 0; rank < hierarchy.size(); ++rank)
      places.push_back(hierarchy.domain(0, rank));
    return places;
  }

  Cluster cluster_;
  HostFinder finder_{cluster_.topology()};
};

}  // namespace
}  // namespace tutti::topology

void tutti_load_cluster_model(const std::string& description,
                              const std::vector<std::string>& overrides,
                              std::shared_ptr<const tutti::selection::ClusterModel>& model) {
  using tutti::yaml::Node;
  const Node node{Node::Kind::scalar, description, "TUTTI_CLUSTER"};
  model = std::make_shared<tutti::topology::LoadedCluster>(
      tutti::topology::load_cluster(node, overrides).cluster);
}

#include "sim/model/audit.hpp"

#include <algorithm>
#include <tuple>

#include "sim/model/fabric_pattern.hpp"
#include "sim/model/heights.hpp"
#include "sim/model/sets.hpp"
#include "sim/model/weak_points.hpp"
#include "sim/model/wiring.hpp"

namespace tutti::topology {
namespace {

/// A rate of at least this share of another counts as equal to it, since descriptions round rates.
constexpr double same_rate = 0.99;

/// The fabric as it was meant to be: with every cable there, and at the usual rate.
class Design {
 public:
  explicit Design(const Topology& topology)
      : topology_(topology),
        tiers_(with_empty_leaves(topology, topology.heights)),
        capacities_(topology.nodes()) {
    std::vector<std::vector<double>> rates(topology.level_names.size());
    for (std::size_t i = 0; i < topology_.all_cables(); ++i)
      rates[topology.cable(i).level].push_back(topology.cable(i).bandwidth.value);
    for (const std::vector<double>& of_level : rates) usual_rates_.push_back(commonest(of_level));
    for (const Cable& cable : topology.cables) {
      if (cable.a == cable.b) continue;
      add(cable.a, cable.b, cable);
      add(cable.b, cable.a, cable);
    }
    gaps_ = gaps_in_pattern(topology, tiers_);
    for (const Finding& gap : gaps_) capacities_[*gap.node].missing += gap.expected - gap.actual;
  }

  std::vector<Finding> faults() const {
    std::vector<Finding> findings = gaps_;
    for (Finding& gap : findings) {
      const Capacity& capacity = capacities_[*gap.node];
      gap.cost = (gap.expected - gap.actual) / (capacity.cables_out + capacity.missing);
    }
    for (std::size_t i = 0; i < topology_.all_cables(); ++i) {
      const Cable& cable = topology_.cable(i);
      if (cable.failed || cable.bandwidth.value < same_rate * rate_of(cable))
        findings.push_back(fault_of(i));
    }
    return findings;
  }

  void find_oversubscribed(std::vector<Finding>& findings) const {
    for (auto node = static_cast<NodeId>(topology_.hosts); node < topology_.nodes(); ++node) {
      const Capacity& capacity = capacities_[node];
      const double up = capacity.complete_out();
      if (capacity.has_uplinks && up < same_rate * capacity.down)
        findings.push_back({Finding::Kind::oversubscribed,
                            node,
                            {},
                            {},
                            up,
                            capacity.down,
                            1 - (up / capacity.down)});
    }
  }

 private:
  /// `down` is the present rate to lower tiers. `out` is the intended rate to the same or higher
  /// ones.
  struct Capacity {
    double down = 0;
    double out = 0;
    double cables_out = 0;
    double missing = 0;
    bool has_uplinks = false;

    double complete_out() const { return cables_out == 0 ? 0 : out * (1 + (missing / cables_out)); }
  };

  double rate_of(const Cable& cable) const {
    return std::max(cable.bandwidth.value, usual_rates_[cable.level]);
  }

  void add(NodeId node, NodeId far, const Cable& cable) {
    // A host on a spine is no part of the pattern, and its cable is not one to the tier below.
    if (topology_.is_host(far) && tiers_[node] > leaf_height) return;
    Capacity& capacity = capacities_[node];
    capacity.has_uplinks = capacity.has_uplinks || tiers_[far] > tiers_[node];
    if (tiers_[far] < tiers_[node]) {
      capacity.down += cable.failed ? 0 : cable.bandwidth.value;
    } else {
      capacity.out += rate_of(cable);
      ++capacity.cables_out;
    }
  }

  Finding fault_of(std::size_t number) const {
    const Cable& cable = topology_.cable(number);
    Finding fault{.kind = cable.failed ? Finding::Kind::missing_cable : Finding::Kind::slow_cable,
                  .cable = number,
                  .actual = cable.failed ? 0 : cable.bandwidth.value,
                  .expected = rate_of(cable)};
    double whole = fault.expected;
    if (number < topology_.cables.size()) {
      const NodeId lower = tiers_[cable.a] <= tiers_[cable.b] ? cable.a : cable.b;
      fault.node = lower;
      whole = std::max(whole, capacities_[lower].complete_out());
      if (cable.failed && topology_.is_host(lower)) fault.kind = Finding::Kind::missing_adapter;
    }
    fault.cost = (fault.expected - fault.actual) / whole;
    return fault;
  }

  const Topology& topology_;
  std::vector<std::uint32_t> tiers_;
  std::vector<double> usual_rates_;  ///< by level
  std::vector<Capacity> capacities_;
  std::vector<Finding> gaps_;
};

void rank_by_cost(std::vector<Finding>& findings) {
  std::map<Finding::Kind, double> worst;
  for (const Finding& each : findings) worst[each.kind] = std::max(worst[each.kind], each.cost);
  std::ranges::stable_sort(findings, {}, [&](const Finding& each) {
    return std::tuple{-worst[each.kind], each.kind, -each.cost, each.actual / each.expected};
  });
}

// Missing cables are taken to be of the highest level that their node has.
std::size_t level_of(const Topology& topology, const Finding& fault, NodeId node) {
  if (fault.cable) return topology.cable(*fault.cable).level;
  std::size_t level = 1;
  for (const LinkId link : topology.all_ports(node))
    level = std::max<std::size_t>(level, topology.cables[link / 2].level);
  return level;
}

}  // namespace

std::vector<Finding> find_faults(const Topology& topology) {
  // The search for gaps takes seconds on the largest clusters, and those are generated.
  if (!topology.wired || (topology.generated && !has_uneven_cables(topology))) return {};
  return Design{topology}.faults();
}

// A cable counts if the levels below it join one of its ends to some of the hosts, but not to all.
std::vector<Finding> faults_among(const Topology& topology, const std::vector<Finding>& faults,
                                  const std::vector<HostId>& hosts) {
  std::vector<Finding> found;
  if (faults.empty()) return found;
  for (const Finding& fault : faults) {
    if (!fault.node && fault.cable &&
        std::ranges::count(hosts, topology.cable(*fault.cable).a / topology.host.gpus.count) > 0)
      found.push_back(fault);
  }
  DisjointSets joined{topology.nodes()};
  for (std::size_t level = 1; level < topology.level_names.size(); ++level) {
    std::vector<std::size_t> reached(topology.nodes());
    for (const HostId host : hosts) ++reached[joined.find_set(host)];
    const auto leads_out = [&](NodeId node) {
      const std::size_t count = reached[joined.find_set(node)];
      return count > 0 && count < hosts.size();
    };
    for (const Finding& fault : faults) {
      if (!fault.node || level_of(topology, fault, *fault.node) != level) continue;
      const Cable* cable = fault.cable ? &topology.cable(*fault.cable) : nullptr;
      if (cable != nullptr ? leads_out(cable->a) || leads_out(cable->b) : leads_out(*fault.node))
        found.push_back(fault);
    }
    for (const Cable& cable : topology.cables) {
      if (cable.level == level) joined.union_set(cable.a, cable.b);
    }
  }
  rank_by_cost(found);
  return found;
}

std::vector<Finding> audit(const Topology& topology) {
  if (!topology.wired) return {};
  const Design design{topology};
  std::vector<Finding> findings = design.faults();
  design.find_oversubscribed(findings);
  const std::vector<Finding> weak_points = single_points_of_failure(topology);
  findings.insert(findings.end(), weak_points.begin(), weak_points.end());
  rank_by_cost(findings);
  return findings;
}

}  // namespace tutti::topology

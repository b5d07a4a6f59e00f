#include "sim/formats/faults.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <unordered_map>

#include "algorithms/base/random.hpp"
#include "algorithms/base/spelling.hpp"
#include "algorithms/base/text.hpp"
#include "sim/formats/kinds/impossible.hpp"
#include "sim/model/gpu_fabric.hpp"
#include "sim/model/names.hpp"

namespace tutti::topology {
namespace {

class CableFinder {
 public:
  explicit CableFinder(const Topology& topology) : topology_(&topology) {
    for (NodeId node = 0; node < topology.nodes(); ++node)
      nodes_.emplace(topology.names[node], node);
    for (std::size_t i = 0; i < topology.gpu_cables.size(); ++i) {
      const std::array<std::string, 2> ends = gpu_cable_ends(topology, topology.gpu_cables[i]);
      for (const std::string& end : ends) gpu_cables_at_[end].push_back(topology.cables.size() + i);
    }
  }

  /// A node's name stands for all its cables, and two names for all cables between them.
  std::vector<std::size_t> find(std::string_view name, const yaml::Node& place) const {
    std::vector<std::size_t> cables = by_own_name(name);
    if (cables.empty()) cables = by_ends(name);
    const std::size_t mark = name.rfind('#');
    if (cables.empty() && mark != std::string_view::npos) {
      const std::vector<std::size_t> parallel = by_ends(name.substr(0, mark));
      for (std::size_t i = 0; i < parallel.size(); ++i) {
        if (name.substr(mark + 1) == std::to_string(i + 1)) cables = {parallel[i]};
      }
    }
    if (cables.empty()) refuse_cluster(place, unknown(name));
    return cables;
  }

 private:
  std::vector<std::size_t> by_own_name(std::string_view name) const {
    const std::vector<std::string>& names = topology_->cable_names;
    if (const auto own = std::ranges::find(names, name); own != names.end()) {
      return {static_cast<std::size_t>(own - names.begin())};
    }
    std::vector<std::size_t> cables;
    if (const auto node = nodes_.find(name); node != nodes_.end()) {
      for (const LinkId link : topology_->ports(node->second)) cables.push_back(link / 2);
    } else if (const auto gpu = gpu_cables_at_.find(name); gpu != gpu_cables_at_.end()) {
      cables = gpu->second;
    }
    return cables;
  }

  std::vector<std::size_t> between(std::string_view one, std::string_view other) const {
    std::vector<std::size_t> cables;
    if (nodes_.contains(one) && nodes_.contains(other)) {
      for (const LinkId link : topology_->ports(nodes_.at(one))) {
        if (topology_->head(link) == nodes_.at(other)) cables.push_back(link / 2);
      }
    } else if (one != other && gpu_cables_at_.contains(one) && gpu_cables_at_.contains(other)) {
      std::ranges::set_intersection(gpu_cables_at_.find(one)->second,
                                    gpu_cables_at_.find(other)->second, std::back_inserter(cables));
    }
    return cables;
  }

  // Names may hold hyphens themselves, so every place to split is tried.
  std::vector<std::size_t> by_ends(std::string_view name) const {
    std::vector<std::size_t> cables;
    for (const std::string_view joint : {"--", "->", "-", ":", " "}) {
      for (std::size_t at = name.find(joint); at < 512; at = name.find(joint, at + 1)) {
        cables =
            between(detail::trim(name.substr(0, at)), detail::trim(name.substr(at + joint.size())));
        if (!cables.empty()) return cables;
      }
    }
    return cables;
  }

  std::string unknown(std::string_view name) const {
    // Switches' cables come last, and are the likelier to be meant.
    constexpr std::size_t max_compared = 20'000;
    std::vector<std::string> names;
    const std::size_t gpu_cables =
        name.find("gpu") != std::string_view::npos ? topology_->gpu_cables.size() : 0;
    for (std::size_t cable = topology_->cables.size() + gpu_cables;
         cable > 0 && names.size() < max_compared;) {
      names.push_back(cable_name(*topology_, --cable));
    }
    const std::vector<std::string_view> known(names.rbegin(), names.rend());
    return detail::unknown_name("cable", name, known);
  }

  const Topology* topology_;
  std::unordered_map<std::string_view, NodeId> nodes_;
  std::map<std::string, std::vector<std::size_t>, std::less<>> gpu_cables_at_;  // by GPU or switch
};

// `25Gbps`, or a part of the present rate: `25%` or `0.25`.
Bandwidth degraded(Bandwidth rate, std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  const std::string_view unit = detail::trim({end, text.end()});
  if (error != std::errc{} || !(unit.empty() || unit == "%")) return parse_bandwidth(text);
  const double part = unit.empty() ? number : number / 100;
  if (!(part >= 1e-9 && part <= 1)) {
    throw InputError(
        fmt::format("'{}' is not a bandwidth such as 25Gbps, nor a percentage above 0 and up to "
                    "100%, such as 25%",
                    text));
  }
  return part * rate;
}

// Calls `use(text, node)` for each piece of a list, or of a scalar with commas.
template <class Use>
void for_each_piece(const yaml::Node& list, const Use& use) {
  for (const yaml::Node& item : list.items()) {
    if (detail::to_lower(item.text()) == "none") continue;
    for (const std::string_view piece : detail::split(item.text(), ',')) use(piece, item);
  }
}

void degrade(Topology& topology, const CableFinder& finder, const yaml::Node& list) {
  const auto apply = [&](std::string_view name, std::string_view rate, const yaml::Node& place) {
    for (const std::size_t cable : finder.find(name, place)) {
      Bandwidth& bandwidth = topology.cable(cable).bandwidth;
      bandwidth = place.blame([&] { return degraded(bandwidth, rate); });
    }
  };
  const auto apply_piece = [&](std::string_view piece, const yaml::Node& place) {
    const std::size_t joint = piece.find_last_of(":=");
    if (joint == std::string_view::npos) {
      place.fail(fmt::format("'{}' needs a rate, as in leaf0--spine1:25%", piece));
    }
    apply(detail::trim(piece.substr(0, joint)), detail::trim(piece.substr(joint + 1)), place);
  };
  for (const yaml::Node& item : list.items()) {
    if (!item.is_map()) {
      for_each_piece(item, apply_piece);
      continue;
    }
    for (const yaml::Node& entry : item.entries()) {
      if (entry.key() == "base") {
        for_each_piece(entry, apply_piece);
      } else {
        apply(entry.key(), entry.text(), entry);
      }
    }
  }
}

// From `1%`. Nothing if the text is a name.
std::optional<double> share_in(std::string_view text, const yaml::Node& place) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc{} || detail::trim({end, text.end()}) != "%") return std::nullopt;
  if (!(number >= 0 && number <= 100))
    place.fail(fmt::format("'{}' is not a percentage from 0% to 100%", text));
  return number / 100;
}

// With one seed, the cables of a smaller share are among those of a larger one.
void fail_share(Topology& topology, double share, std::uint64_t seed) {
  constexpr std::uint64_t stream = UINT32_MAX - 2;  // placements and pairings have others
  std::vector<Cable*> between_switches;
  for (Cable& cable : topology.cables) {
    if (cable.a != cable.b && !topology.is_host(std::min(cable.a, cable.b)))
      between_switches.push_back(&cable);
  }
  auto drawn = detail::shuffled<std::uint32_t>(between_switches.size(), seed, stream);
  drawn.resize(static_cast<std::size_t>(std::llround(share * static_cast<double>(drawn.size()))));
  for (const std::uint32_t i : drawn) between_switches[i]->failed = true;
  if (share == 0 || !drawn.empty()) return;
  topology.notes.push_back(fmt::format("{:g}% of the {} between switches rounds to none.",
                                       100 * share,
                                       detail::counted(between_switches.size(), "cable")));
}

}  // namespace

void apply_faults(Topology& topology, const yaml::Node& keys, std::uint64_t seed) {
  const yaml::Node* slow = keys.find("degrade");
  const yaml::Node* broken = keys.find("fail");
  if (slow == nullptr && broken == nullptr) return;
  const CableFinder finder{topology};
  topology.known_cut.reset();
  if (slow != nullptr) degrade(topology, finder, *slow);
  if (broken == nullptr) return;
  for_each_piece(*broken, [&](std::string_view name, const yaml::Node& place) {
    if (!topology.wired)
      place.fail(
          "this platform's routes do not form a graph of cables, so they cannot be recomputed "
          "after a failure");
    if (const auto share = share_in(name, place)) return fail_share(topology, *share, seed);
    for (const std::size_t cable : finder.find(name, place)) topology.cable(cable).failed = true;
  });
  topology.index_ports();
}

}  // namespace tutti::topology

// Any graph, by name. A link is `[a, b]`, `[a, b, bandwidth, latency]`, or a map that can also give
// a count of parallel cables. A name may be a list such as `n[1-4]`.
#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "algorithms/base/spelling.hpp"
#include "sim/formats/importers/hostlist.hpp"
#include "sim/formats/kinds/kind.hpp"

namespace tutti::topology {
namespace {

class GraphReader {
 public:
  Draft read(const yaml::Node& keys) {
    declare(keys.at("hosts"), &Draft::add_host);
    if (const yaml::Node* switches = keys.find("switches")) declare(*switches, &Draft::add_switch);
    for (const yaml::Node& link : keys.at("links").items()) read_link(link);
    return std::move(draft_);
  }

 private:
  void declare(const yaml::Node& list, NodeId (Draft::*add)(std::string)) {
    for (const yaml::Node& item : list.items()) {
      item.as([&](std::string_view text) {
        // In a YAML list, blanks are part of a name, as they may be in an imported file.
        for (const std::string& name :
             (list.is_list() ? expand_comma_list : expand_hostlist)(text)) {
          if (!nodes_.emplace(name, (draft_.*add)(name)).second) {
            throw InputError(fmt::format("the name '{}' is used twice", name));
          }
        }
      });
    }
  }

  std::vector<NodeId> ends(const yaml::Node& names) const {
    std::vector<NodeId> found;
    std::vector<std::string> listed = names.as(expand_comma_list);
    const auto is_known = [&](const std::string& name) { return nodes_.contains(name); };
    if (!std::ranges::all_of(listed, is_known)) listed = names.as(expand_hostlist);
    for (const std::string& name : listed) {
      const auto node = nodes_.find(name);
      if (node == nodes_.end()) {
        std::vector<std::string_view> known;
        for (const auto& entry : nodes_) known.push_back(entry.first);
        std::ranges::sort(known);
        names.fail(detail::unknown_name("host or switch", name, known));
      }
      found.push_back(node->second);
    }
    return found;
  }

  void read_link(const yaml::Node& link) {
    if (link.is_map()) {
      link.allow({"from", "to", "bandwidth", "latency", "count"});
      const yaml::Node* count = link.find("count");
      connect(link.at("from"), link.at("to"), link.find("bandwidth"), link.find("latency"),
              count != nullptr ? count->count(1, max_cables) : 1);
      return;
    }
    const std::span<const yaml::Node> parts = link.items();
    if (parts.size() < 2 || parts.size() > 4) {
      link.fail("write a link as [a, b], [a, b, 100Gbps, 1us] or {from: a, to: b, count: 2}");
    }
    connect(parts[0], parts[1], parts.size() > 2 ? &parts[2] : nullptr,
            parts.size() > 3 ? &parts[3] : nullptr, 1);
  }

  void connect(const yaml::Node& from, const yaml::Node& to, const yaml::Node* bandwidth,
               const yaml::Node* latency, std::size_t count) {
    Cable model;
    if (bandwidth != nullptr) model.bandwidth = bandwidth->as(parse_bandwidth);
    if (latency != nullptr) model.latency = latency->as(parse_seconds);
    const std::vector<NodeId> tails = ends(from);
    const std::vector<NodeId> heads = ends(to);
    std::vector<Cable>& cables = draft_.topology.cables;
    from.blame([&] {
      check_size(0, 0, static_cast<double>(cables.size() + tails.size() * heads.size() * count));
    });
    for (const NodeId a : tails) {
      for (const NodeId b : heads) {
        if (a == b && Draft::is_host(a)) from.fail("a host is linked to itself");
        model.a = a;
        model.b = b;
        cables.insert(cables.end(), count, model);
      }
    }
  }

  Draft draft_;
  std::unordered_map<std::string, NodeId> nodes_;
};

}  // namespace

Kind kinds::graph() {
  return {"graph", {"hosts", "switches", "links"}, [](const yaml::Node& keys) {
            return GraphReader{}.read(keys);
          }};
}

}  // namespace tutti::topology

#include "sim/formats/importers/slurm.hpp"

#include <fmt/core.h>

#include <unordered_map>
#include <unordered_set>

#include "algorithms/base/spelling.hpp"
#include "sim/formats/importers/hostlist.hpp"

namespace tutti::topology::slurm {
namespace {

class Builder {
 public:
  // Switches may be used before they are defined, and a node's place depends on all lines.
  Draft build(const Source& source, const Entries& for_each_entry) {
    for_each_entry([&](const Entry& entry) { define(entry); });
    for_each_entry([&](const Entry& entry) { list_children(entry); });
    for_each_entry([&](const Entry& entry) { connect(entry); });

    std::vector<std::string>& notes = draft_.topology.notes;
    if (has_blocks_)
      notes.emplace_back(
          "Each block counts as one switch, and the file gives no links between blocks.");
    if (has_uplinks_ && source.keys.find("uplink_bandwidth") == nullptr) {
      draft_.topology.assumed.push_back({"uplink_bandwidth", "that of one host's cable"});
      notes.emplace_back("Slurm does not list parallel cables: set uplink_bandwidth to their sum.");
    }
    if (source.keys.find("bandwidth") == nullptr) {
      source.fail(0,
                  "Slurm's topology gives no speeds, so the key 'bandwidth' is needed; add, for "
                  "example, --set bandwidth=100Gbps");
    }
    return std::move(draft_);
  }

 private:
  static std::uint64_t pair_of(NodeId a, NodeId b) { return (std::uint64_t{a} << 32U) | b; }

  void define(const Entry& entry) {
    if (!switches_.emplace(entry.name, draft_.add_switch(entry.name)).second)
      throw InputError(fmt::format("'{:.80}' is defined twice", entry.name));
    has_blocks_ = has_blocks_ || entry.is_block;
    has_uplinks_ = has_uplinks_ || !entry.switches.empty();
  }

  static std::vector<std::string> names_in(const std::string& list) {
    return list.empty() ? std::vector<std::string>{} : expand_hostlist(list);
  }

  void list_children(const Entry& entry) {
    const NodeId parent = switches_.at(entry.name);
    for (const std::string& name : names_in(entry.switches)) {
      above_.insert(pair_of(parent, switch_named(name)));
      count_name();
    }
    for (const std::string& name : names_in(entry.nodes)) {
      if (switches_.contains(name))
        throw InputError(fmt::format("'{}' is a switch, but is listed under Nodes", name));
      Host& host = hosts_[name];
      host.in_a_leaf = host.in_a_leaf || entry.switches.empty();
      if (host.listed_by.size() < max_listers) host.listed_by.push_back(parent);
      count_name();
    }
  }

  void count_name() {
    if (++names_ > max_names)
      throw InputError(fmt::format("the lists have more names than the limit of {}", max_names));
  }

  void connect(const Entry& entry) {
    const NodeId parent = switches_.at(entry.name);
    if (entry.is_block && !entry.nodes.empty())
      draft_.topology.blocks.push_back(static_cast<HostId>(draft_.hosts()));
    for (const std::string& name : names_in(entry.switches)) join(switches_.at(name), parent);
    for (const std::string& name : names_in(entry.nodes)) {
      Host& host = hosts_.at(name);
      // scontrol also lists all nodes below a switch that has switches.
      const auto is_below = [&](NodeId other) {
        return above_.contains(pair_of(parent, other)) &&
               (host.in_a_leaf || !above_.contains(pair_of(other, parent)));
      };
      const bool listed_below = host.listed_by.size() == max_listers
                                    ? !entry.switches.empty()
                                    : std::ranges::any_of(host.listed_by, is_below);
      if (listed_below) continue;
      if (!host.id) host.id = draft_.add_host(name);
      join(*host.id, parent);
    }
  }

  // Two switches may each list the other.
  void join(NodeId child, NodeId parent) {
    if (joined_.insert(pair_of(std::min(child, parent), std::max(child, parent))).second)
      draft_.connect(child, parent);
  }

  NodeId switch_named(const std::string& name) const {
    if (const auto found = switches_.find(name); found != switches_.end()) return found->second;
    std::vector<std::string_view> known;
    known.reserve(switches_.size());
    for (const auto& [other, id] : switches_) known.push_back(other);
    std::ranges::sort(known);
    throw InputError(detail::unknown_name("switch", name, known));
  }

  static constexpr std::size_t max_names = 2 * max_hosts;
  // No host has this many cables, so one that is listed this often comes from scontrol, which lists
  // it under every switch above it.
  static constexpr std::size_t max_listers = 65;

  struct Host {
    std::optional<NodeId> id;
    bool in_a_leaf = false;
    std::vector<NodeId> listed_by;
  };

  Draft draft_;
  std::unordered_map<std::string, NodeId> switches_;
  std::unordered_map<std::string, Host> hosts_;
  std::unordered_set<std::uint64_t> above_;
  std::unordered_set<std::uint64_t> joined_;
  std::size_t names_ = 0;
  bool has_blocks_ = false;
  bool has_uplinks_ = false;
};

}  // namespace

Draft draft_of(const Source& source, const Entries& for_each_entry) {
  return Builder{}.build(source, for_each_entry);
}

}  // namespace tutti::topology::slurm

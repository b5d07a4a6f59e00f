// Routing by a fabric's own forwarding tables: for each switch, the port towards each LID.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "algorithms/base/files.hpp"
#include "algorithms/base/text.hpp"
#include "sim/formats/importers/infiniband.hpp"

namespace tutti::topology::infiniband {
namespace {

constexpr std::size_t max_entries = std::size_t{1} << 27;

// Adapters' cables come first in the draft and have the host at end `a`. The tables are by switch
// and by that cable.
class Tables final : public Scheme {
 public:
  Tables(const Draft& draft, std::size_t switches) {
    for (const Cable& cable : draft.topology.cables) {
      if (Draft::is_host(cable.a)) ++adapters_;
      for (const NodeId node : {cable.b, cable.a}) {
        heads_.push_back(Draft::is_host(node) ? no_link
                                              : static_cast<std::uint32_t>(node - max_hosts));
      }
    }
    if (switches * adapters_ > max_entries) {
      throw InputError(
          fmt::format("the tables have more entries than the limit of {}", max_entries));
    }
    next_.assign(switches * adapters_, no_link);
  }

  std::uint32_t adapters() const { return adapters_; }
  std::uint32_t switch_of(std::uint32_t adapter) const { return heads_[2 * adapter]; }
  void set(std::uint32_t at, std::uint32_t adapter, LinkId link) {
    next_[std::size_t{at} * adapters_ + adapter] = link;
  }

  /// False if an entry is missing, or the way leads in a circle or to another host.
  bool follow(std::uint32_t at, std::uint32_t adapter, std::vector<LinkId>& links) const {
    constexpr int max_hops = 64;  // as in InfiniBand
    for (int hop = 0; hop < max_hops && at != no_link; ++hop) {
      const LinkId link = next_[std::size_t{at} * adapters_ + adapter];
      if (link == no_link) break;
      links.push_back(link);
      if (link / 2 == adapter) return true;
      at = heads_[link];
    }
    return false;
  }

  void route(const Topology& topology, Terminal from, Terminal to, Chooser /*chooser*/,
             std::vector<LinkId>& links) const override {
    links.push_back(from.adapter);
    if (from.adapter == no_link || to.adapter == no_link ||
        !follow(heads_[from.adapter], to.adapter / 2, links)) {
      throw InputError(fmt::format(
          "the forwarding tables have no route from {} to {}; leave one of them out of the job, or "
          "use --set routing=shortest",
          topology.names[from.host], topology.names[to.host]));
    }
  }

 private:
  std::uint32_t adapters_ = 0;
  std::vector<std::uint32_t> heads_;  // by link: the switch that it leads to
  std::vector<LinkId> next_;
};

// `Unicast lids [0x0-0x132] of switch Lid 1 guid 0x00066a02e8001310 (...):`, then `0x0131 024 :
// ...`. Gives the number of tables that belong to this fabric.
std::size_t read_file(const Source& source, const Addresses& addresses, Tables& tables) {
  std::size_t count = 0;
  const Addresses::Switch* current = nullptr;
  source.for_each_line([&](std::string_view line) {
    if (line.starts_with("0x") || line.starts_with("0X")) {
      if (current == nullptr) return true;
      const std::optional<std::uint64_t> lid = leading_number(line, 16);
      const std::optional<std::uint64_t> port =
          leading_number(line.substr(std::min(line.find_first_of(" \t"), line.size())), 10);
      if (!lid || !port) throw InputError("expected a LID and a port, as in 0x0131 024");
      const auto cable = addresses.cables.find(static_cast<std::uint32_t>(*lid));
      const auto link = current->ports.find(static_cast<std::uint32_t>(*port));
      if (cable != addresses.cables.end() && link != current->ports.end()) {
        tables.set(current->index, cable->second, link->second);
      }
      return true;
    }
    std::string lower = detail::to_lower(line);
    std::ranges::replace(lower, '\t', ' ');
    if (lower.starts_with("multicast")) current = nullptr;
    const std::size_t guid = lower.find("guid ");
    if (!lower.starts_with("unicast lids") || guid == std::string::npos) return true;
    const auto found =
        addresses.switches.find(leading_number(line.substr(guid + 5), 16).value_or(0));
    current = found == addresses.switches.end() ? nullptr : &found->second;
    if (current != nullptr) ++count;
    return true;
  });
  return count;
}

// One file at a time, since together they have no limit.
std::size_t read_folder(const std::filesystem::path& folder, const Addresses& addresses,
                        Tables& tables, std::vector<std::string>& notes) {
  std::vector<std::filesystem::path> files;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator{folder, ignored}) {
    if (entry.is_regular_file(ignored)) files.push_back(entry.path());
  }
  std::ranges::sort(files);
  std::size_t count = 0;
  for (const std::filesystem::path& file : files) {
    std::string text;
    try {
      text = detail::read_text_file(file);
    } catch (const InputError& unreadable) {
      notes.push_back(fmt::format("Left out of the tables: {}.", unreadable.what()));
    }
    count += read_file({text, file}, addresses, tables);
  }
  return count;
}

void note_missing_routes(const Tables& tables, Draft& draft) {
  std::map<std::uint32_t, std::vector<HostId>> senders;
  const auto host_of = [&](std::uint32_t adapter) { return draft.topology.cables[adapter].a; };
  for (std::uint32_t adapter = 0; adapter < tables.adapters(); ++adapter) {
    senders[tables.switch_of(adapter)].push_back(host_of(adapter));
  }
  std::size_t missing = 0;
  std::string examples;
  std::vector<LinkId> links;
  for (const auto& [at, hosts] : senders) {
    for (std::uint32_t adapter = 0; adapter < tables.adapters(); ++adapter) {
      links.clear();
      if (tables.follow(at, adapter, links)) continue;
      for (const HostId host : hosts) {
        if (host == host_of(adapter) || ++missing > 5) continue;
        examples += fmt::format("{}{} to {}", missing > 1 ? ", " : "", draft.topology.names[host],
                                draft.topology.names[host_of(adapter)]);
      }
    }
  }
  if (missing == 0) return;
  draft.topology.notes.push_back(
      fmt::format("The tables give no route for {} pairs of adapters: {}{}.", missing, examples,
                  missing > 5 ? ", ..." : ""));
}

}  // namespace

void add_tables(const std::filesystem::path& path, const Addresses& addresses, Draft& draft) {
  const auto tables = std::make_shared<Tables>(draft, addresses.switches.size());
  std::error_code ignored;
  const std::size_t count = std::filesystem::is_directory(path, ignored)
                                ? read_folder(path, addresses, *tables, draft.topology.notes)
                                : read_file({read_description(path), path}, addresses, *tables);
  if (count == 0) {
    throw InputError(
        "the file holds no forwarding table of this fabric's switches, in the format of ibroute or "
        "dump_fts");
  }
  if (count < addresses.switches.size()) {
    draft.topology.notes.push_back(fmt::format(
        "Only {} of the {} switches have a forwarding table.", count, addresses.switches.size()));
  }
  note_missing_routes(*tables, draft);
  draft.routings.insert(draft.routings.begin(), {RoutingPolicy::tables, tables});
}

}  // namespace tutti::topology::infiniband

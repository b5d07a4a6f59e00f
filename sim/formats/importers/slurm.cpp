// Slurm's topology.conf, of switches or of blocks, and what `scontrol show topology` prints.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <unordered_map>
#include <unordered_set>

#include "algorithms/base/spelling.hpp"
#include "algorithms/base/text.hpp"
#include "sim/formats/importers/format.hpp"
#include "sim/formats/importers/hostlist.hpp"

namespace tutti::topology {
namespace {

// The first five are read; the others say nothing about cables.
constexpr auto key_names =
    std::to_array<std::string_view>({"SwitchName", "BlockName", "Nodes", "Switches", "LinkSpeed",
                                     "BlockSizes", "BlockSize", "BlockIndex", "Level"});
enum Key : std::uint8_t { switch_name, block_name, nodes, switches, link_speed };
using Record = std::array<std::string, key_names.size()>;

bool is_slurm_line(std::string_view line) {
  const std::string start = detail::to_lower(tightened(line.substr(0, 32), "="));
  return start.starts_with("switchname=") || start.starts_with("blockname=");
}

Record parse_record(std::string_view line) {
  Record record;
  const std::string tight = tightened(line, "=,");
  for (const std::string_view word : words_of(tight)) {
    const std::size_t equals = word.find('=');
    if (equals == std::string_view::npos) {
      throw InputError(fmt::format("expected Key=value, as in SwitchName=s1, not '{:.60}'", word));
    }
    const std::size_t key = detail::index_of_name("key", word.substr(0, equals), key_names);
    if (!record[key].empty()) throw InputError(fmt::format("duplicate key '{}'", key_names[key]));
    record[key] = word.substr(equals + 1);
    if (record[key].find('=') != std::string::npos) {
      throw InputError(
          fmt::format("{} has no value, or no blank before the next key", key_names[key]));
    }
    std::erase(record[key], '"');
    if (record[key] == "(null)") record[key].clear();
  }
  return record;
}

// A backslash at its end continues a line.
void for_each_record(const Source& source, const std::function<void(const Record&)>& use) {
  std::string pending;
  source.for_each_line([&](std::string_view line) {
    if (is_shell_prompt(line)) return true;
    pending += detail::trim(line.substr(0, line.find('#')));
    if (pending.ends_with('\\')) {
      pending.pop_back();
    } else if (!pending.empty()) {
      use(parse_record(pending));
      pending.clear();
    }
    return true;
  });
  if (!pending.empty()) source.fail(0, "its last line ends in a backslash; is the file cut short?");
}

const std::string& name_of(const Record& record) {
  return record[record[switch_name].empty() ? block_name : switch_name];
}

class Reader {
 public:
  // Switches may be used before they are defined, so the file is read twice.
  Draft read(const Source& source) {
    for_each_record(source, [&](const Record& record) { define(record); });
    for_each_record(source, [&](const Record& record) { connect(record); });
    std::vector<std::string>& notes = draft_.topology.notes;
    if (has_blocks_)
      notes.emplace_back(
          "Each block counts as one switch, and the file gives no links between blocks.");
    if (has_speeds_) notes.emplace_back("LinkSpeed has no unit and is not used.");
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
  void define(const Record& record) {
    const std::string& name = name_of(record);
    if (name.empty()) {
      if (record[nodes].empty() && record[switches].empty()) return;
      throw InputError("the line has no SwitchName or BlockName");
    }
    if (!ids_.emplace(name, draft_.add_switch(name)).second) {
      throw InputError(fmt::format("'{:.80}' is defined twice", name));
    }
    has_blocks_ |= !record[block_name].empty();
    has_speeds_ |= !record[link_speed].empty();
  }

  void connect(const Record& record) {
    // scontrol also lists all nodes below a switch that has switches.
    const bool of_switches = !record[switches].empty();
    if (!of_switches && record[nodes].empty()) return;
    has_uplinks_ |= of_switches;
    const NodeId parent = ids_.at(name_of(record));

    for (const std::string& name : expand_hostlist(record[of_switches ? switches : nodes])) {
      const NodeId child = of_switches ? switch_named(name) : host_named(name);
      // Two switches may each list the other.
      const auto [low, high] = std::minmax(child, parent);
      if (joined_.insert(std::uint64_t{low} << 32U | high).second) draft_.connect(child, parent);
      if (++mentions_ > 2 * max_hosts) {
        throw InputError(
            fmt::format("the lists have more names than the limit of {}", 2 * max_hosts));
      }
    }
  }

  NodeId switch_named(const std::string& name) const {
    const auto found = ids_.find(name);
    if (found != ids_.end() && !Draft::is_host(found->second)) return found->second;
    std::vector<std::string_view> known;
    for (const auto& [other, id] : ids_) {
      if (!Draft::is_host(id)) known.push_back(other);
    }
    std::ranges::sort(known);
    throw InputError(detail::unknown_name("switch", name, known));
  }

  NodeId host_named(const std::string& name) {
    const auto [entry, fresh] = ids_.try_emplace(name);
    if (fresh) entry->second = draft_.add_host(name);
    if (!Draft::is_host(entry->second)) {
      throw InputError(fmt::format("'{}' is a switch, but is listed under Nodes", name));
    }
    return entry->second;
  }

  Draft draft_;
  std::unordered_map<std::string, NodeId> ids_;
  std::unordered_set<std::uint64_t> joined_;
  std::size_t mentions_ = 0;
  bool has_blocks_ = false;
  bool has_speeds_ = false;
  bool has_uplinks_ = false;
};

}  // namespace

Format formats::slurm() {
  return {"Slurm topology.conf", {"uplink_bandwidth"}, is_slurm_line, [](const Source& source) {
            return Reader{}.read(source);
          }};
}

}  // namespace tutti::topology

// Slurm's topology.conf, of switches or of blocks, and what `scontrol show topology` prints.
#include <fmt/core.h>

#include <array>

#include "algorithms/base/spelling.hpp"
#include "algorithms/base/text.hpp"
#include "sim/formats/importers/slurm.hpp"

namespace tutti::topology {
namespace {

// In the order of `Key`. The further names are accepted, but say nothing about cables.
constexpr auto key_names = std::to_array<std::string_view>(
    {"SwitchName", "BlockName", "Nodes", "Switches", "LinkSpeed", "AggregatedBlock", "RingName",
     "BlockSizes", "BlockSize", "BlockIndex", "Level"});
enum Key : std::uint8_t {
  switch_name,
  block_name,
  nodes,
  switches,
  link_speed,
  aggregated_block,
  ring_name
};
using Record = std::array<std::string, key_names.size()>;

// The file that an `Include` line names, or nothing.
std::string_view included_by(std::string_view line) {
  const std::string_view word = first_word(line);
  if (word.size() != 7 || detail::to_lower(word) != "include") return {};
  const std::string_view path = detail::trim(line.substr(word.size()));
  return path == first_word(path) ? path : std::string_view{};
}

bool is_slurm_line(std::string_view line) {
  const std::string start = detail::to_lower(tightened(line.substr(0, 32), "="));
  return start.starts_with("switchname=") || start.starts_with("blockname=") ||
         start.starts_with("ringname=") || !included_by(line).empty();
}

Record parse_record(std::string_view line) {
  Record record;
  std::string tight = tightened(line, "=,");
  bool quoted = false;
  for (char& c : tight) {
    quoted = quoted != (c == '"');
    if (quoted && (c == ' ' || c == '\t')) c = ',';  // both separate the names of a list
  }
  if (quoted) throw InputError("a quotation mark is never closed");
  for (const std::string_view word : words_of(tight)) {
    const std::size_t equals = word.find('=');
    if (equals == std::string_view::npos) {
      throw InputError(fmt::format("expected Key=value, as in SwitchName=s1, not '{:.60}'", word));
    }
    const std::size_t key = detail::index_of_name("key", word.substr(0, equals), key_names);
    if (key == ring_name)
      throw InputError(
          "RingName: Slurm's ring topologies cannot be read; describe the cluster as a torus");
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

class ConfReader {
 public:
  using Use = std::function<void(const slurm::Entry&)>;

  void read(const Source& source, const Use& use) {
    files_ = 0;
    read_lines(source, use, 0);
  }

  std::vector<std::string> notes;

 private:
  // A backslash at its end continues a line.
  void read_lines(const Source& source, const Use& use, int depth) {
    std::string pending;
    source.for_each_line([&](std::string_view line) {
      if (is_shell_prompt(line)) return true;
      pending += detail::trim(line.substr(0, line.find('#')));
      if (pending.ends_with('\\')) {
        pending.pop_back();
        return true;
      }
      if (const std::string_view path = included_by(pending); !path.empty()) {
        include(source.path.parent_path() / path, use, depth + 1);
      } else if (!pending.empty()) {
        take(parse_record(pending), use);
      }
      pending.clear();
      return true;
    });
    if (!pending.empty())
      source.fail(0, "the last line ends in a backslash; is the file cut short?");
  }

  void include(const std::filesystem::path& path, const Use& use, int depth) {
    constexpr int max_include_depth = 8;
    constexpr int max_files = 1000;
    if (depth > max_include_depth || ++files_ > max_files) {
      throw InputError(
          fmt::format("the limit is {} included files, {} deep; do they include each other?",
                      max_files, max_include_depth));
    }
    const std::string text = read_description(path);
    read_lines({text, path}, use, depth);
  }

  void take(const Record& record, const Use& use) {
    if (!record[link_speed].empty())
      detail::add_once(notes, "LinkSpeed has no unit and is not used.");
    if (!record[aggregated_block].empty())
      return detail::add_once(notes,
                              "Aggregated blocks only guide the scheduler, and are not used.");
    const bool is_block = record[switch_name].empty();
    const slurm::Entry entry{record[is_block ? block_name : switch_name], is_block, record[nodes],
                             record[switches]};
    if (!entry.name.empty()) return use(entry);
    if (!entry.nodes.empty() || !entry.switches.empty())
      throw InputError("the line has no SwitchName or BlockName");
  }

  int files_ = 0;
};

Draft read_slurm_conf(const Source& source) {
  ConfReader reader;
  Draft draft =
      slurm::draft_of(source, [&](const ConfReader::Use& use) { reader.read(source, use); });
  std::ranges::move(reader.notes, std::back_inserter(draft.topology.notes));
  return draft;
}

}  // namespace

Format formats::slurm_conf() {
  return {"Slurm topology.conf", {"uplink_bandwidth"}, is_slurm_line, read_slurm_conf};
}

}  // namespace tutti::topology

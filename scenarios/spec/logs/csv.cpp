// Columns collective, algorithm, ranks, ranks_per_host, bytes and seconds, in any order and among
// others. A flag stands in for one that is missing or empty, except for the last two.
// With the column gpus and without bytes, the rows are training steps.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "algorithms/base/place.hpp"
#include "algorithms/base/spelling.hpp"
#include "algorithms/base/text.hpp"
#include "algorithms/base/yaml/node.hpp"
#include "scenarios/spec/logs/readers.hpp"
#include "sim/model/topology.hpp"

namespace tutti::scenarios {
namespace {

// Lines that may stand above the heading, such as a title.
constexpr std::size_t max_title_lines = 10;

// In a column with an empty cell, pandas writes 4 as `4.0`.
std::uint64_t parse_whole_cell(std::string_view text) {
  return detail::parse_count(text.ends_with(".0") ? text.substr(0, text.size() - 2) : text);
}

// A launcher's label or a time stamp has signs that no column's name has: `[0] collective,...`.
LinePrefix prefix_of_heading(std::string_view line) {
  const std::size_t label = line.starts_with('[') ? line.find(']') : 0;
  const std::string_view cell = line.substr(0, line.find_first_of(",;\t", label));
  if (line.starts_with('#') || cell.size() == line.size() || cell.starts_with('"') ||
      cell.ends_with(']') || cell.find_first_of("]:|>") == std::string_view::npos)
    return LinePrefix{};
  return LinePrefix{cell.substr(0, cell.find_last_of("]:|> ") + 1)};
}

class CsvReader {
 public:
  CsvReader(std::filesystem::path file, const LogFacts& facts, Measurements& into)
      : file_(std::move(file)), facts_(facts), into_(into) {}

  bool has_heading() const { return !columns_.empty(); }
  /// The line of a row whose quotation mark is still open, or 0.
  std::size_t open_row() const { return has_heading() && in_quotes_ ? row_line_ : 0; }

  /// False if the text is not of this format.
  bool read(std::string_view written, std::size_t number) {
    const std::string plain = without_escapes(written);
    if (!has_heading()) prefix_ = prefix_of_heading(plain);
    const std::string line = prefix_.removed_from(plain);
    if (!in_quotes_ &&
        (line.starts_with('#') || line.starts_with("sep=") || line.starts_with("```")))
      return true;
    if (!has_heading()) return read_heading(line) || ++title_lines_ <= max_title_lines;
    if (!in_quotes_) row_line_ = number;
    split_cells(line);
    if (in_quotes_) return true;
    if (std::ranges::all_of(cells_, &std::string::empty) || !cell("skipped").empty()) return true;
    if (cells_.size() > width_)
      throw InputError(
          fmt::format("the row has {} cells, but the heading has {}", cells_.size(), width_));
    if (has_steps_) {
      read_step();
    } else {
      read_row();
    }
    return true;
  }

 private:
  // As in RFC 4180, only a quotation mark at the start of a cell opens it, and then the cell may
  // go on over several lines.
  void split_cells(std::string_view line) {
    if (!in_quotes_) cells_.assign(1, "");
    if (in_quotes_) cells_.back() += ' ';
    for (std::size_t i = 0; i < line.size(); ++i) {
      std::string& cell = cells_.back();
      if (in_quotes_ && line.substr(i).starts_with("\"\"")) {
        cell += line[i++];
      } else if (line[i] == '"' && (in_quotes_ || detail::trim(cell).empty())) {
        in_quotes_ = !in_quotes_;
      } else if (line[i] == separator_ && !in_quotes_) {
        cells_.emplace_back();
      } else {
        cell += line[i];
      }
    }
    if (in_quotes_) return;
    for (std::string& cell : cells_) cell = std::string{detail::trim(cell)};
  }

  bool read_heading(std::string_view line) {
    const std::size_t first = line.find_first_of(",;\t");
    if (first == std::string_view::npos) return false;
    separator_ = line[first];
    split_cells(line);
    in_quotes_ = false;
    std::vector<std::string> names = cells_;
    for (std::string& name : names) std::ranges::replace(name = yaml::plain_key(name), ' ', '_');
    const auto has = [&](std::string_view name) { return std::ranges::count(names, name) > 0; };
    has_steps_ =
        !has("bytes") && !has("collective") && (has("gpus") || has("layers") || has("model"));
    // Further down, one such word may as well belong to a log.
    if (title_lines_ == 0 ? !has("collective") && !has("seconds") && !has_steps_
                          : !(has("bytes") || has_steps_) || !has("seconds"))
      return false;
    for (const std::string& name : names) {
      if (!columns_.emplace(name, width_++).second && !name.empty())
        throw InputError(fmt::format("the column '{}' appears twice", name));
    }
    for (const char* name : {has_steps_ ? "gpus" : "bytes", "seconds"}) {
      if (!columns_.contains(name))
        throw InputError(fmt::format("the column '{}' is missing", name));
    }
    if (has_steps_) check_step_columns();
    return true;
  }

  // A misspelt key would silently describe another step, but a column of remarks does no harm.
  void check_step_columns() {
    std::vector<std::string_view> known = training_keys();
    known.insert(known.end(), {"gpus", "seconds", "memory_bytes"});
    for (const auto& [name, index] : columns_) {
      if (name.empty() || std::ranges::count(known, name) > 0) continue;
      const std::string message = detail::unknown_name("column", name, known);
      if (message.find("did you mean") != std::string::npos) throw InputError(message);
      detail::add_once(
          into_.notes,
          fmt::format("The column '{:.80}' is not a key of training, and was left out.", name));
    }
  }

  std::string cell(const std::string& column) const {
    const auto found = columns_.find(column);
    return found != columns_.end() && found->second < cells_.size() ? cells_[found->second] : "";
  }

  /// `read(cell)`, or else `otherwise`.
  template <class Read, class T = std::invoke_result_t<Read, std::string>>
  T value(const std::string& column, const Read& read,
          std::optional<std::type_identity_t<T>> otherwise = {}) const {
    const std::string text = cell(column);
    if (text.empty() && !otherwise) throw InputError(fmt::format("the row has no {}", column));
    return text.empty() ? *otherwise : detail::at_place(column, [&] { return read(text); });
  }

  static Rank parse_ranks(const std::string& text) {
    const std::uint64_t ranks = parse_whole_cell(text);
    if (ranks < 1 || ranks > topology::max_ranks)
      throw InputError(fmt::format("{} is not from 1 to {}", ranks, topology::max_ranks));
    return static_cast<Rank>(ranks);
  }

  // Spreadsheets that write a decimal comma separate cells by something else.
  std::string as_number(std::string text) const {
    if (separator_ != ',') std::ranges::replace(text, ',', '.');
    return text.ends_with(".0") ? text.substr(0, text.size() - 2) : text;
  }

  Seconds time_in(const std::string& column) const {
    return value(column, [&](const std::string& text) {
      return parse_seconds(as_number(text) + (text.ends_with('s') ? "" : " s"));
    });
  }

  void read_step() {
    if (into_.steps.size() == max_measured_steps)
      throw InputError(
          fmt::format("there are more steps than the limit of {}", max_measured_steps));
    yaml::Node keys;
    for (const std::string_view key : training_keys()) {
      const std::string text = cell(std::string{key});
      if (text.empty()) continue;
      keys.put(key, yaml::scalar(key == "model" ? (file_.parent_path() / text).string()
                                                : as_number(text)));
    }
    MeasuredStep step{detail::file_line(file_.string(), row_line_), value("gpus", parse_ranks),
                      read_training(keys)};
    if (!step.request.searched.empty()) {
      throw InputError(fmt::format("{}: give the value that the run used, not auto",
                                   step.request.searched.front()));
    }
    const std::string outcome = detail::to_lower(cell("seconds"));
    step.fits = outcome != "oom";
    if (step.fits && outcome != "fits") step.seconds = time_in("seconds");
    if (step.seconds && step.seconds->value <= 0) throw InputError("the time must be above 0");
    const Bytes memory = value(
        "memory_bytes", [&](const std::string& text) { return parse_bytes(as_number(text)); },
        Bytes{});
    if (memory.value > 0) step.memory = memory;
    into_.steps.push_back(std::move(step));
  }

  void read_row() {
    if (value("wrong", parse_whole_cell, 0) > 0) throw InputError("the run gave wrong results");
    const Rank ranks =
        value("ranks", parse_ranks, facts_.ranks > 0 ? std::optional{facts_.ranks} : std::nullopt);
    const CollectiveStudy call{
        .collective = value("collective", parse_collective, facts_.collective),
        .type = value("type", parse_type, Type::float32),
        .op = value("op", parse_op, Op::sum),
        .root =
            static_cast<Rank>(std::min<std::uint64_t>(value("root", parse_whole_cell, 0), ranks))};
    if (call.root == ranks) throw InputError("the root is not among the ranks");
    LogFacts facts = facts_;
    if (!cell("algorithm").empty()) facts.algorithm = cell("algorithm");
    const Seconds time =
        time_in(columns_.contains("measured_seconds") ? "measured_seconds" : "seconds");
    into_.add(call, facts, ranks, value("bytes", parse_bytes), time).ranks_per_host =
        value("ranks_per_host", parse_ranks, 0);
  }

  std::filesystem::path file_;
  const LogFacts& facts_;
  Measurements& into_;
  std::size_t title_lines_ = 0;
  LinePrefix prefix_;
  char separator_ = ',';
  std::map<std::string, std::size_t> columns_;
  bool has_steps_ = false;
  std::size_t width_ = 0;
  std::vector<std::string> cells_;
  bool in_quotes_ = false;
  std::size_t row_line_ = 0;
};

}  // namespace

bool read_csv(const topology::Source& source, const LogFacts& facts, Measurements& into) {
  CsvReader reader{source.path, facts, into};
  source.for_each_numbered_line(
      [&](std::string_view line, std::size_t number) { return reader.read(line, number); });
  if (reader.open_row() > 0) source.fail(reader.open_row(), "a quotation mark is never closed");
  return reader.has_heading();
}

}  // namespace tutti::scenarios

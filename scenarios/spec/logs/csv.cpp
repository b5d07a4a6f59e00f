// Columns collective, algorithm, ranks, ranks_per_host, bytes and seconds, in any order and among
// others. A flag stands in for one that is missing or empty, except for the last two.
#include <fmt/core.h>

#include <algorithm>
#include <boost/tokenizer.hpp>
#include <map>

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

class CsvReader {
 public:
  CsvReader(const LogFacts& facts, Measurements& into) : facts_(facts), into_(into) {}

  bool has_heading() const { return !columns_.empty(); }

  /// False if the text is not of this format.
  bool read(std::string_view line) {
    if (line.starts_with('#') || line.starts_with("sep=")) return true;
    if (!has_heading()) return read_heading(line) || ++title_lines_ <= max_title_lines;
    cells_ = cells_of(line);
    if (std::ranges::all_of(cells_, &std::string::empty) || !cell("skipped").empty()) return true;
    if (cells_.size() > width_)
      throw InputError(
          fmt::format("it has {} cells, but the heading has {}", cells_.size(), width_));
    read_row();
    return true;
  }

 private:
  std::vector<std::string> cells_of(std::string_view line) const {
    using Separator = boost::escaped_list_separator<char>;
    std::vector<std::string> cells;
    for (const std::string& cell : boost::tokenizer<Separator, std::string_view::iterator>{
             line, Separator{"", {separator_}, "\""}})
      cells.emplace_back(detail::trim(cell));
    return cells;
  }

  bool read_heading(std::string_view line) {
    const std::size_t first = line.find_first_of(",;\t");
    if (first == std::string_view::npos) return false;
    separator_ = line[first];
    std::vector<std::string> names = cells_of(line);
    for (std::string& name : names) std::ranges::replace(name = yaml::plain_key(name), ' ', '_');
    const auto has = [&](std::string_view name) { return std::ranges::count(names, name) > 0; };
    // Further down, one such word may as well belong to a log.
    if (title_lines_ == 0 ? !has("collective") && !has("seconds")
                          : !has("bytes") || !has("seconds"))
      return false;
    for (const std::string& name : names) {
      if (!columns_.emplace(name, width_++).second && !name.empty())
        throw InputError(fmt::format("the column '{}' is there twice", name));
    }
    for (const char* name : {"bytes", "seconds"}) {
      if (!columns_.contains(name))
        throw InputError(fmt::format("the column '{}' is missing", name));
    }
    return true;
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
    if (text.empty() && !otherwise) throw InputError(fmt::format("it has no {}", column));
    return text.empty() ? *otherwise : yaml::Node{yaml::Node::Kind::scalar, text, column}.as(read);
  }

  void read_row() {
    const auto parse_ranks = [](const std::string& text) {
      const std::uint64_t ranks = parse_whole_cell(text);
      if (ranks < 1 || ranks > topology::max_ranks)
        throw InputError(fmt::format("it is not from 1 to {}", topology::max_ranks));
      return static_cast<Rank>(ranks);
    };
    const auto parse_time = [&](std::string text) {
      // Spreadsheets that write a decimal comma separate cells by something else.
      if (separator_ != ',') std::ranges::replace(text, ',', '.');
      return parse_seconds(text.ends_with('s') ? text : text + " s");
    };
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
        value(columns_.contains("measured_seconds") ? "measured_seconds" : "seconds", parse_time);
    into_.add(call, facts, ranks, value("bytes", parse_bytes), time).ranks_per_host =
        value("ranks_per_host", parse_ranks, 0);
  }

  const LogFacts& facts_;
  Measurements& into_;
  std::size_t title_lines_ = 0;
  char separator_ = ',';
  std::map<std::string, std::size_t> columns_;
  std::size_t width_ = 0;
  std::vector<std::string> cells_;
};

}  // namespace

bool read_csv_rows(const topology::Source& source, const LogFacts& facts, Measurements& into) {
  CsvReader reader{facts, into};
  source.for_each_line([&](std::string_view line) { return reader.read(line); });
  return reader.has_heading();
}

}  // namespace tutti::scenarios

// Logs of nccl-tests and rccl-tests. A row has the size, count, type, operator and root, and then
// time, algbw, busbw and errors twice: out of place, and in place. Old versions lack the root or
// the operator, and flags add columns or drop the first four. A row is printed in pieces, so NCCL's
// messages may break it over several lines.
#include <algorithm>
#include <cmath>
#include <utility>

#include "algorithms/base/text.hpp"
#include "scenarios/spec/logs/nccl_run.hpp"
#include "scenarios/spec/logs/readers.hpp"

namespace tutti::scenarios {
namespace {

constexpr std::size_t cells_per_timing = 4;

class NcclTestsReader final : public TableReader {
 public:
  NcclTestsReader(const LogFacts& facts, Measurements& into) : facts_(facts), into_(into) {}

  bool found() const override { return found_; }

  bool read_heading(LogWords words) override {
    const auto starts = [&](std::initializer_list<std::string_view> first) {
      return words.size() >= first.size() && std::ranges::equal(words.first(first.size()), first);
    };
    const auto after = [&](std::string_view word) {
      const auto found = std::ranges::find(words, word);
      return words.end() - found > 1 ? found[1] : "";
    };
    const bool is_rank = starts({"Rank"}) && is_whole_number(after("Rank")) &&
                         !after("Pid").empty() && !after("on").empty();
    const bool is_footer = starts({"Out", "of", "bounds"}) || starts({"Avg", "bus"});
    if (!is_rank && !is_footer && !starts({"Collective", "test"}) && !starts({"nThread"}) &&
        !starts({"Using", "devices"}) && !starts({"size", "count"}))
      return false;

    if (has_rows_ || !after("concluded:").empty()) end_run();
    if (starts({"Out", "of", "bounds"}) && words.back() == "FAILED")
      throw InputError("the run gave wrong results");
    if (!after("starting:").empty()) runs_.back() = {std::string{after("starting:")}};
    if (starts({"Using", "devices"})) runs_.back().hosts.clear();
    if (starts({"size", "count"})) read_columns(words);
    if (is_rank) {
      runs_.back().add_rank(detail::parse_count(after("Rank")),
                            after("Group").empty() ? 0 : detail::parse_count(after("Group")),
                            after("on"));
    }
    return true;
  }

  void read_line(LogWords words, const std::string& place) override {
    for (std::size_t i = 0; i + 2 < words.size(); ++i) {
      // Without a heading, a launcher's prefix is not known, and is still there.
      const std::string_view size = words[i].substr(words[i].find_last_of(":]") + 1);
      if (const std::optional<Type> type = nccl_type(words[i + 2]);
          type && is_whole_number(size) && is_whole_number(words[i + 1])) {
        return start_row(
            {place, detail::parse_count(size), detail::parse_count(words[i + 1]), *type},
            words.subspan(i + 3));
      }
    }
    const std::vector<LogCell> more = leading_cells(words);
    if (row_ && more.size() >= cells_per_timing && cells_.size() < cells_needed()) {
      cells_.insert(cells_.end(), more.begin(), more.end());
    } else if (columns_ && more.size() >= 2 && words.size() > 2 * cells_per_timing) {
      end_row();
      into_.leave_out(place, "they do not start with a size, a count and a known type");
    } else if (!has_rows_ && !columns_ && (words[0].starts_with("..") || words[0] == "…")) {
      runs_.back().has_ellipsis = true;
    }
  }

  void finish() override {
    end_row();
    for (const NcclRun& run : runs_) add_nccl_run(run, facts_, into_);
  }

 private:
  // Cells are counted from the first after the operator.
  struct Columns {
    bool has_root = false;
    std::vector<std::size_t> times{};
    std::size_t cells = 0;
  };

  void read_columns(LogWords words) {
    if (std::ranges::count(words, "cputime") > 0) refuse_launch_times();
    Columns columns{.has_root = std::ranges::count(words, "root") > 0};
    const auto first = std::ranges::find(words, columns.has_root ? "root" : "time");
    for (const std::string_view name : LogWords{first, words.end()}) {
      if (name == "time") columns.times.push_back(columns.cells);
      ++columns.cells;
    }
    if (columns.times.empty() || columns.times.size() > 2)
      throw InputError("this heading of nccl-tests must have one or two columns 'time'");
    columns_ = std::move(columns);
    found_ = true;
  }

  std::size_t cells_needed() const {
    return (columns_ ? columns_->times.back() : cells_per_timing) + cells_per_timing;
  }

  void start_row(NcclRow row, LogWords rest) {
    end_row();
    check_measurement_count(++rows_);
    found_ = has_rows_ = true;
    if (!rest.empty() && leading_cells(rest.first(1)).empty()) {
      // In old versions a message may follow the operator with no blank between.
      for (const char* op : {"sum", "prod", "min", "max", "avg", "mulsum", "none"}) {
        if (rest[0].starts_with(op)) row.op = op;
      }
      rest = rest.subspan(1);
    }
    row_ = std::move(row);
    cells_ = leading_cells(rest);
  }

  void end_row() {
    if (!row_) return;
    NcclRow row = *std::exchange(row_, std::nullopt);
    const std::size_t root = cells_.size() % 2;
    const Columns columns = columns_.value_or(
        Columns{root == 1, {root, root + cells_per_timing}, root + (2 * cells_per_timing)});
    if (cells_.size() < columns.times.back() + cells_per_timing || cells_.size() > columns.cells) {
      return into_.leave_out(row.place, columns_
                                            ? "they do not have the columns of the table's heading"
                                            : "they are cut short, or need the table's heading");
    }
    if (columns.has_root) row.root = cells_[0].value;
    for (const std::size_t at : columns.times) {
      row.timings.push_back(
          {cells_[at].value, cells_[at + 1].value, cells_[at + 2].value, cells_[at + 3].value});
    }
    // Only the heading says whether a time is `cputime`, but algbw always comes from the full time.
    const NcclTiming& timing = row.timings.back();
    const double algbw = static_cast<double>(row.size) / timing.microseconds / 1e3;
    if (!columns_ && timing.algbw > 0 && std::abs(algbw - timing.algbw) > 0.01 + (0.05 * algbw))
      return into_.leave_out(row.place, "their time is not size / algbw, as when it is cputime");
    runs_.back().rows.push_back(std::move(row));
  }

  void end_run() {
    end_row();
    if (runs_.back().rows.empty()) runs_.pop_back();
    runs_.emplace_back();
    columns_.reset();
    has_rows_ = false;
  }

  const LogFacts& facts_;
  Measurements& into_;
  bool found_ = false;
  std::size_t rows_ = 0;
  std::vector<NcclRun> runs_{1};  // the last is being read
  bool has_rows_ = false;
  std::optional<Columns> columns_;
  std::optional<NcclRow> row_;  // more of its cells may follow
  std::vector<LogCell> cells_;
};

}  // namespace

std::unique_ptr<TableReader> nccl_tests_reader(const LogFacts& facts, Measurements& into) {
  return std::make_unique<NcclTestsReader>(facts, into);
}

}  // namespace tutti::scenarios

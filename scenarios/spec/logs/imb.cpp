// Logs of the Intel MPI Benchmarks: a table for each benchmark and count of processes. `t_max` is
// the slowest rank's mean, which is what a prediction gives.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "algorithms/base/text.hpp"
#include "scenarios/spec/logs/readers.hpp"
#include "sim/model/topology.hpp"

namespace tutti::scenarios {
namespace {

std::optional<Collective> collective_of_benchmark(std::string_view name) {
  using enum Collective;
  static const std::map<std::string, Collective> names{{"allreduce", allreduce},
                                                       {"reduce", reduce},
                                                       {"bcast", broadcast},
                                                       {"allgather", allgather},
                                                       {"reduce_scatter", reduce_scatter},
                                                       {"reduce_scatter_block", reduce_scatter},
                                                       {"gather", gather},
                                                       {"scatter", scatter},
                                                       {"alltoall", alltoall},
                                                       {"barrier", barrier}};
  const auto found = names.find(detail::to_lower(name));
  return found == names.end() ? std::nullopt : std::optional{found->second};
}

class ImbReader final : public TableReader {
 public:
  ImbReader(const LogFacts& facts, Measurements& into)
      : facts_(facts), into_(into), collective_(facts.collective), ranks_(facts.ranks) {}

  bool found() const override { return found_; }

  bool read_heading(LogWords words) override {
    const auto has = [&](std::string_view word) { return std::ranges::count(words, word) > 0; };
    if (words.size() < 2) return false;
    if (words[0].starts_with("Intel") && (has("Benchmarks") || has("Benchmark"))) {
      // Versions are years from 2017 on.
      divides_vector_ = std::ranges::none_of(words, [](std::string_view word) {
        return word.starts_with("20") && word.substr(0, 4) >= "2019";
      });
    } else if (words[0] == "Benchmarking" && words.size() == 2) {
      found_ = titled_ = true;
      columns_.clear();
      ranks_ = facts_.ranks;
      collective_ = collective_of_benchmark(words[1]);
      if (!collective_) into_.leave_out_benchmark(words[1]);
    } else if (words[0] == "#processes" && words.size() >= 3) {
      // With -map, the line goes on: `4; rank order (rowwise):`.
      const std::uint64_t ranks = detail::parse_count(words[2].substr(0, words[2].find(';')));
      if (ranks < 1 || ranks > topology::max_ranks)
        throw InputError(
            fmt::format("the number of processes must be from 1 to {}", topology::max_ranks));
      ranks_ = static_cast<Rank>(ranks);
    } else if (words[0] == "repetitions" || (words[0] == "bytes" && words[1].starts_with('#'))) {
      columns_.assign(words.begin(), words.end());
      if (!has(time_column) || has("#iterations")) columns_.clear();  // another program's table
      found_ = found_ || !columns_.empty();
      if (!columns_.empty() && !titled_ && !collective_)
        throw InputError("this table of IMB has no title; give --collective");
    } else {
      return false;
    }
    return true;
  }

  void read_line(LogWords words, const std::string& place) override {
    if (!collective_) return;
    const std::vector<LogCell> cells = leading_cells(words);
    const auto says_why_not = [](std::string_view word) {
      return word.starts_with("out-of-mem") || word.starts_with("time-out") ||
             word.starts_with("int-overflow");
    };
    if (is_whole_number(words[0]) && std::ranges::any_of(words, says_why_not))
      return into_.leave_out(place, "IMB did not finish them");
    if (is_whole_number(words[0]) && cells.size() == columns_.size())
      return add(*collective_, words[0], cells);
    if ((words.size() > 1 && is_whole_number(words[0]) && is_whole_number(words[1])) ||
        ends_like_row(words))
      into_.leave_out(place, "they do not have the columns of a heading with t_max[usec]");
  }

 private:
  static constexpr std::string_view time_column = "t_max[usec]";

  void add(Collective collective, std::string_view first, const std::vector<LogCell>& cells) {
    const auto value_in = [&](std::string_view name) {
      const auto column = std::ranges::find(columns_, name);
      return column == columns_.end() ? 0 : cells[column - columns_.begin()].value;
    };
    if (ranks_ == 0)
      throw InputError("this table of IMB does not say how many ranks ran; give --ranks");
    if (value_in("defects") > 0) throw InputError("the run gave wrong results");
    const bool scatters_sums = collective == Collective::reduce_scatter;
    if (scatters_sums && !divides_vector_.has_value()) {
      detail::add_once(into_.notes,
                       "A log of IMB lacks its version, so the size of a reduce-scatter is assumed "
                       "to be one rank's block, as in IMB 2019 and later.");
    }
    const bool per_rank =
        has_blocks(collective) && !(scatters_sums && divides_vector_.value_or(false));
    const bool has_sizes = columns_[0] == "bytes";
    const Bytes size = has_sizes ? whole_vector(first, per_rank ? ranks_ : 1) : Bytes{};
    if (!has_sizes || size.value > 0)
      into_.add(mpi_call(collective), facts_, ranks_, size, {value_in(time_column) / 1e6});
  }

  const LogFacts& facts_;
  Measurements& into_;
  std::optional<Collective> collective_;
  Rank ranks_;
  bool found_ = false;
  bool titled_ = false;
  // Before 2019, a reduce-scatter's size was the whole vector's.
  std::optional<bool> divides_vector_;
  std::vector<std::string> columns_;  // empty outside a table
};

}  // namespace

std::unique_ptr<TableReader> imb_reader(const LogFacts& facts, Measurements& into) {
  return std::make_unique<ImbReader>(facts, into);
}

}  // namespace tutti::scenarios

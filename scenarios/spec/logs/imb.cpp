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

class ImbReader {
 public:
  ImbReader(const LogFacts& facts, Measurements& into)
      : facts_(facts), into_(into), collective_(facts.collective), ranks_(facts.ranks) {}

  bool found() const { return found_; }

  void read(std::string_view line, const LogWords& words) {
    if (!line.starts_with('#')) {
      if (time_column_ > 0 && collective_ && is_whole_number(words[0]))
        read_row(*collective_, line, words);
      return;
    }
    time_column_ = 0;
    if (const auto title = std::ranges::find(words, "Benchmarks");
        line.find("Intel") != std::string_view::npos && words.end() - title > 1) {
      divides_vector_ = (title + 1)->starts_with("2018") || (title + 1)->starts_with("2017");
    } else if (words.size() >= 3 && words[1] == "Benchmarking") {
      found_ = titled_ = true;
      collective_ = collective_of_benchmark(words[2]);
      if (!collective_)
        detail::add_once(
            into_.notes,
            fmt::format("{:.80} is not one of tutti's collectives, and was left out.", words[2]));
    } else if (words.size() >= 4 && words[1] == "#processes") {
      const std::uint64_t ranks = detail::parse_count(words[3]);
      if (ranks < 1 || ranks > topology::max_ranks)
        throw InputError(fmt::format("the processes are not from 1 to {}", topology::max_ranks));
      ranks_ = static_cast<Rank>(ranks);
    } else if (const auto time = std::ranges::find(words, "t_max[usec]"); time != words.end()) {
      found_ = true;
      time_column_ = time - words.begin();
      has_sizes_ = words[0] == "#bytes";
      if (!titled_ && !collective_)
        throw InputError("this table of IMB has no title; give --collective");
    }
  }

 private:
  void read_row(Collective collective, std::string_view line, const LogWords& words) {
    const auto says = [&](std::string_view text) {
      return line.find(text) != std::string_view::npos;
    };
    if (says("out-of-mem") || says("time-out") || says("int-overflow")) {
      return detail::add_once(into_.notes, "Rows that IMB did not finish were left out.");
    }
    if (ranks_ == 0)
      throw InputError("this table of IMB does not say how many ranks ran; give --ranks");
    if (words.size() <= time_column_ + 1)
      throw InputError("this row does not have the columns of the table's heading");
    const bool per_rank =
        has_blocks(collective) && !(collective == Collective::reduce_scatter && divides_vector_);
    const Bytes size = has_sizes_ ? whole_vector(words[0], per_rank ? ranks_ : 1) : Bytes{};
    if (!has_sizes_ || size.value > 0)
      into_.add(mpi_call(collective), facts_, ranks_, size,
                parse_microseconds(words[time_column_]));
  }

  const LogFacts& facts_;
  Measurements& into_;
  std::optional<Collective> collective_;
  Rank ranks_;
  bool found_ = false;
  bool titled_ = false;
  bool divides_vector_ = false;  // before 2019, a reduce-scatter's size was the whole vector's
  bool has_sizes_ = false;
  std::size_t time_column_ = 0;  // 0 outside a table
};

}  // namespace

bool read_imb(const topology::Source& source, const LogFacts& facts, Measurements& into) {
  ImbReader reader{facts, into};
  for_each_log_line(
      source, [&](std::string_view line, const LogWords& words) { reader.read(line, words); });
  return reader.found();
}

}  // namespace tutti::scenarios

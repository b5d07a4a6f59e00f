// Logs of the OSU Micro-Benchmarks: a title, a heading, and rows of a size and the mean time over
// ranks. Further columns are ignored, and a barrier has no size.
#include <algorithm>
#include <map>

#include "algorithms/base/text.hpp"
#include "scenarios/spec/logs/readers.hpp"

namespace tutti::scenarios {
namespace {

class OsuReader final : public TableReader {
 public:
  OsuReader(const LogFacts& facts, Measurements& into)
      : facts_(facts), into_(into), collective_(facts.collective) {}

  bool found() const override { return found_; }

  bool read_heading(LogWords words) override {
    if (words.size() < 2) return false;
    const auto names_unit = [](std::string_view word) {
      return word.ends_with("(us)") || word.find("MB/s") != std::string_view::npos;
    };
    if (words[0] == "OSU" && std::ranges::count(words, "Test") > 0) {
      read_title(words);
    } else if (words[0] == "Datatype:") {
      type_ = words[1].starts_with("MPI_INT")     ? Type::int32
              : words[1].starts_with("MPI_FLOAT") ? Type::float32
                                                  : Type::uint8;
    } else if ((words[0] == "Size" || words[0] == "Avg") &&
               std::ranges::any_of(words, names_unit)) {
      has_sizes_ = words[0] == "Size";
      in_table_ = words[has_sizes_ ? 1 : 0] == "Avg";
      last_size_ = -1;
      found_ = found_ || in_table_;
      if (in_table_ && !titled_ && !collective_)
        throw InputError("this table of OSU has no title; give --collective");
    } else {
      return false;
    }
    return true;
  }

  void read_line(LogWords words, const std::string& place) override {
    if (!collective_) return;
    const std::vector<LogCell> cells = leading_cells(words);
    const std::size_t time = has_sizes_ ? 1 : 0;
    // OSU prints every time with decimals, so one without them was cut short.
    if (!in_table_ || cells.size() <= time || !cells[time].has_decimals ||
        (has_sizes_ ? !is_whole_number(words[0]) : cells.size() == 1 && words.size() > 2)) {
      const bool starts_like_row = is_whole_number(words[0]) &&
                                   (words.size() == 1 || is_whole_number(words[1].substr(0, 1))) &&
                                   (words.size() == 1 || !words[1].starts_with("0x"));
      if (starts_like_row || ends_like_row(words))
        into_.leave_out(place, "they are not a size and a time under a heading 'Avg Latency(us)'");
      return;
    }
    // Sizes rise within a table, so any other row belongs to one whose heading is missing.
    const double size = has_sizes_ ? cells[0].value : 0;
    if (size <= last_size_) return into_.leave_out(place, "they follow the end of a table of OSU");
    last_size_ = size;
    if (std::ranges::count(words, "Fail") > 0) throw InputError("the run gave wrong results");
    add(*collective_, has_sizes_ ? words[0] : "0", {cells[time].value / 1e6});
  }

 private:
  // From `OSU MPI-CUDA Allreduce Latency Test v7.4`.
  void read_title(LogWords words) {
    using enum Collective;
    static const std::map<std::string, Collective> titles{{"allreduce", allreduce},
                                                          {"reduce", reduce},
                                                          {"broadcast", broadcast},
                                                          {"allgather", allgather},
                                                          {"reduce_scatter", reduce_scatter},
                                                          {"reduce_scatter_block", reduce_scatter},
                                                          {"gather", gather},
                                                          {"scatter", scatter},
                                                          {"all-to-all", alltoall},
                                                          {"barrier", barrier}};
    found_ = titled_ = true;
    in_table_ = false;
    type_.reset();
    collective_.reset();
    by_nccl_ = words[1].starts_with("NCCL") || words[1].starts_with("RCCL");
    const auto title = titles.find(detail::to_lower(words.size() > 2 ? words[2] : ""));
    if (title != titles.end() && (by_nccl_ || words[1].starts_with("MPI"))) {
      collective_ = title->second;
    } else {
      into_.leave_out_benchmark(detail::joined({words.begin(), words.end()}, " "));
    }
  }

  void add(Collective collective, std::string_view size_text, Seconds time) {
    if (facts_.ranks == 0)
      throw InputError("a log of OSU does not say how many ranks ran; give --ranks");
    const bool per_rank = has_blocks(collective) && collective != Collective::reduce_scatter;
    const Bytes size = whole_vector(size_text, per_rank ? facts_.ranks : 1);
    if (size.value == 0 && collective != Collective::barrier) return;
    CollectiveStudy call = mpi_call(collective);
    call.type = type_.value_or(call.type);
    LogFacts facts = facts_;
    if (by_nccl_ && facts.algorithm.empty()) facts.algorithm = "nccl";
    into_.add(call, facts, facts.ranks, size, time);
  }

  const LogFacts& facts_;
  Measurements& into_;
  std::optional<Collective> collective_;
  std::optional<Type> type_;
  bool found_ = false;
  bool titled_ = false;
  bool by_nccl_ = false;
  bool in_table_ = false;
  bool has_sizes_ = false;
  double last_size_ = -1;
};

}  // namespace

std::unique_ptr<TableReader> osu_reader(const LogFacts& facts, Measurements& into) {
  return std::make_unique<OsuReader>(facts, into);
}

}  // namespace tutti::scenarios

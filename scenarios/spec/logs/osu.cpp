// Logs of the OSU Micro-Benchmarks: a title, a heading, and rows of a size and the mean time over
// ranks. Further columns are ignored, and a barrier has no size.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "algorithms/base/text.hpp"
#include "scenarios/spec/logs/readers.hpp"

namespace tutti::scenarios {
namespace {

// From `# OSU MPI-CUDA Allreduce Latency Test v7.4`.
std::optional<Collective> collective_in_title(const LogWords& words) {
  using enum Collective;
  static const std::map<std::string, Collective> titles{{"allreduce", allreduce},
                                                        {"reduce", reduce},
                                                        {"broadcast", broadcast},
                                                        {"allgather", allgather},
                                                        {"reduce_scatter", reduce_scatter},
                                                        {"gather", gather},
                                                        {"scatter", scatter},
                                                        {"all-to-all", alltoall},
                                                        {"barrier", barrier}};
  if (words.size() < 4 || !words[2].starts_with("MPI")) return std::nullopt;
  const auto found = titles.find(detail::to_lower(words[3]));
  return found == titles.end() ? std::nullopt : std::optional{found->second};
}

class OsuReader {
 public:
  OsuReader(const LogFacts& facts, Measurements& into)
      : facts_(facts), into_(into), collective_(facts.collective) {}

  bool found() const { return found_; }

  void read(std::string_view line, const LogWords& words) {
    if (line.starts_with("# OSU ")) {
      found_ = titled_ = true;
      in_table_ = false;
      type_.reset();
      collective_ = collective_in_title(words);
      if (!collective_)
        detail::add_once(
            into_.notes,
            fmt::format("'{:.80}' is not one of tutti's collectives, and was left out.",
                        line.substr(2)));
    } else if (line.starts_with("# Datatype:")) {
      type_ = line.find("MPI_INT") != std::string_view::npos     ? Type::int32
              : line.find("MPI_FLOAT") != std::string_view::npos ? Type::float32
                                                                 : Type::uint8;
    } else if (line.starts_with('#')) {
      in_table_ = line.find("Avg Latency(us)") != std::string_view::npos;
      found_ = found_ || in_table_;
      has_sizes_ = line.find("Size") != std::string_view::npos;
      if (in_table_ && !titled_ && !collective_)
        throw InputError("this table of OSU has no title; give --collective");
    } else if (in_table_ && collective_ && std::isdigit(static_cast<unsigned char>(line[0])) != 0) {
      read_row(*collective_, words);
    }
  }

 private:
  void read_row(Collective collective, const LogWords& words) {
    if (facts_.ranks == 0)
      throw InputError("a log of OSU does not say how many ranks ran; give --ranks");
    if (std::ranges::count(words, "Fail") > 0) throw InputError("the run gave wrong results");
    if (has_sizes_ && words.size() < 2) throw InputError("this row has no time");
    const bool per_rank = has_blocks(collective) && collective != Collective::reduce_scatter;
    const Bytes size = has_sizes_ ? whole_vector(words[0], per_rank ? facts_.ranks : 1) : Bytes{};
    if (has_sizes_ && size.value == 0) return;
    CollectiveStudy call = mpi_call(collective);
    call.type = type_.value_or(call.type);
    into_.add(call, facts_, facts_.ranks, size, parse_microseconds(words[has_sizes_ ? 1 : 0]));
  }

  const LogFacts& facts_;
  Measurements& into_;
  std::optional<Collective> collective_;
  std::optional<Type> type_;
  bool found_ = false;
  bool titled_ = false;
  bool in_table_ = false;
  bool has_sizes_ = false;
};

}  // namespace

bool read_osu(const topology::Source& source, const LogFacts& facts, Measurements& into) {
  OsuReader reader{facts, into};
  for_each_log_line(
      source, [&](std::string_view line, const LogWords& words) { reader.read(line, words); });
  return reader.found();
}

}  // namespace tutti::scenarios

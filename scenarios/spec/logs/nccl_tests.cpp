// Logs of nccl-tests and rccl-tests. A row has the size, count, type, operator and root, and then
// time, algbw, busbw and errors twice: out of place, and in place. Old versions lack the root or
// the operator, and flags add columns.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "algorithms/base/text.hpp"
#include "scenarios/spec/logs/readers.hpp"

namespace tutti::scenarios {
namespace {

// Only an element's size matters to a prediction.
const std::map<std::string_view, Type>& nccl_types() {
  static const std::map<std::string_view, Type> types{
      {"int8", Type::int8},      {"uint8", Type::uint8},       {"int32", Type::int32},
      {"uint32", Type::uint32},  {"int64", Type::int64},       {"uint64", Type::uint64},
      {"half", Type::float16},   {"bfloat16", Type::bfloat16}, {"float", Type::float32},
      {"double", Type::float64}, {"f8e4m3", Type::uint8},      {"f8e5m2", Type::uint8},
      {"fp8_e4m3", Type::uint8}, {"fp8_e5m2", Type::uint8}};
  return types;
}

bool is_nccl_row(const LogWords& words) {
  return words.size() >= 3 && is_whole_number(words[0]) && is_whole_number(words[1]) &&
         nccl_types().contains(words[2]);
}

class NcclTestsReader {
 public:
  NcclTestsReader(const LogFacts& facts, Measurements& into) : facts_(facts), into_(into) {}

  bool found() const { return found_; }

  void read(std::string_view line, const LogWords& words) {
    if (const std::size_t message = std::min(line.find(" NCCL INFO"), line.find(" NCCL WARN"));
        message != std::string_view::npos) {
      if (is_nccl_row(words)) keep_start_of_row(line.substr(0, message));
    } else if (line.starts_with('#')) {
      read_comment(line, topology::words_of(line.substr(1)));
    } else if (is_nccl_row(words)) {
      start_of_row_.clear();
      read_row(words);
    } else if (!start_of_row_.empty() && std::isdigit(static_cast<unsigned char>(line[0])) != 0) {
      const std::string row = fmt::format("{} {}", std::exchange(start_of_row_, ""), line);
      read_row(topology::words_of(row));
    }
  }

 private:
  // A row is printed in two pieces, and NCCL's own `host:pid:thread [gpu] NCCL INFO` may follow the
  // first with no blank between.
  void keep_start_of_row(std::string_view text) {
    text = text.substr(0, text.find(':'));
    const std::size_t last = text.find_last_of(" \t") + 1;
    const std::size_t end = text.find_first_not_of("-0123456789", last);
    start_of_row_ = text.substr(0, end > last ? end : text.size());
  }

  void read_comment(std::string_view line, const LogWords& words) {
    const auto after = [&](std::string_view word) {
      const auto found = std::ranges::find(words, word);
      return std::distance(found, words.end()) > 1 ? *(found + 1) : "";
    };
    if (line.find("Collective test starting:") != std::string_view::npos) {
      program_ = after("starting:");
    } else if (line.find("Collective test concluded:") != std::string_view::npos) {
      program_.clear();
    } else if (line.find("Using devices") != std::string_view::npos) {
      hosts_.clear();
    } else if (!words.empty() && words[0] == "Rank" && !after("on").empty()) {
      if (!after("Group").empty() && after("Group") != "0")
        throw InputError(
            "the run is split into groups, which cannot be compared with one collective");
      if (after("Rank") == "0") hosts_.clear();
      ++hosts_[std::string{after("on")}];
    } else if (words.size() > 3 && words[0] == "size" && words[1] == "count") {
      heading_.assign(words.begin(), words.end());
    }
  }

  // Nothing for a test that is no collective of ours.
  std::optional<Collective> collective() const {
    if (program_.empty() && !facts_.collective)
      throw InputError("this log of nccl-tests does not name its collective; give --collective");
    if (program_.empty()) return facts_.collective;
    std::string name = program_.substr(program_.rfind('/') + 1);
    name = name.substr(0, name.find("_perf"));
    std::erase(name, '_');
    if (name == "reducescatter") return Collective::reduce_scatter;
    for (const Collective each : all_collectives) {
      if (name == name_of(each)) return each;
    }
    detail::add_once(
        into_.notes,
        fmt::format("{} is not one of tutti's collectives, and was left out.", program_));
    return std::nullopt;
  }

  // Where the two times are.
  std::array<std::size_t, 2> time_columns(const LogWords& words) const {
    std::vector<std::size_t> columns;
    for (std::size_t i = 0; i < heading_.size(); ++i) {
      if (heading_[i] == "time" || heading_[i] == "cputime") columns.push_back(i);
    }
    constexpr std::size_t columns_a_run = 4;
    if (heading_.empty() && words.size() >= 11 && words.size() <= 13)
      columns = {words.size() - (2 * columns_a_run), words.size() - columns_a_run};
    if (columns.size() != 2 || columns[1] + columns_a_run > words.size()) {
      throw InputError(heading_.empty()
                           ? "this row of nccl-tests is cut short, or needs the table's heading"
                           : "this row does not have the columns of the table's heading");
    }
    return {columns[0], columns[1]};
  }

  void read_row(const LogWords& words) {
    found_ = true;
    const std::optional<Collective> what = collective();
    if (!what) return;
    const auto [out_of_place, in_place] = time_columns(words);
    // An alltoall in place is not a valid call, so nccl-tests does not check it.
    const std::size_t column =
        what == Collective::alltoall || words[in_place] == "N/A" ? out_of_place : in_place;
    if (words[column] == "N/A" || detail::parse_count(words[0]) == 0) return;
    if (const std::string_view wrong = words[column + 3]; is_whole_number(wrong) && wrong != "0")
      throw InputError("the run gave wrong results");

    Rank ranks = 0;
    Rank most = 0;
    for (const auto& [host, count] : hosts_) {
      ranks += count;
      most = std::max(most, count);
    }
    if (ranks == 0 && facts_.ranks == 0)
      throw InputError("this log of nccl-tests has no '# Rank' lines; give --ranks");
    const bool even = ranks == most * std::ssize(hosts_);
    if (!even)
      detail::add_once(into_.notes,
                       "In a log the hosts have unlike numbers of ranks; --placement takes a "
                       "hostfile that says so.");

    CollectiveStudy call{.collective = *what, .type = nccl_types().at(words[2])};
    if (words[3] == "min" || words[3] == "max") call.op = parse_op(words[3]);
    if (words[3] == "prod") call.op = Op::product;
    if (ranks == 0) ranks = facts_.ranks;
    if (const std::string_view root = words[out_of_place - 1]; is_whole_number(root))
      call.root = static_cast<Rank>(detail::parse_count(root) % ranks);
    into_
        .add(call, facts_.algorithm.empty() ? "nccl" : facts_.algorithm, ranks,
             {detail::parse_count(words[0])}, parse_microseconds(words[column]))
        .ranks_per_host = even ? most : 0;
  }

  const LogFacts& facts_;
  Measurements& into_;
  bool found_ = false;
  std::string program_;
  std::map<std::string, Rank> hosts_;
  std::vector<std::string> heading_;
  std::string start_of_row_;
};

}  // namespace

bool read_nccl_tests(const topology::Source& source, const LogFacts& facts, Measurements& into) {
  NcclTestsReader reader{facts, into};
  for_each_log_line(
      source, [&](std::string_view line, const LogWords& words) { reader.read(line, words); });
  return reader.found();
}

}  // namespace tutti::scenarios

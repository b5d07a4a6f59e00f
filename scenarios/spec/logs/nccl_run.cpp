#include "scenarios/spec/logs/nccl_run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "algorithms/base/place.hpp"
#include "algorithms/base/text.hpp"
#include "sim/model/topology.hpp"

namespace tutti::scenarios {
namespace {

std::optional<Collective> collective_of_program(std::string_view program) {
  std::string name{program.substr(program.rfind('/') + 1)};
  name = name.substr(0, name.find("_perf"));
  std::erase(name, '_');
  if (name == "reducescatter") return Collective::reduce_scatter;
  for (const Collective each : all_collectives) {
    if (name == name_of(each)) return each;
  }
  return std::nullopt;
}

// The ratio of the size to the `count` column: the rank count if each rank has a block, or else 1.
std::uint64_t blocks_in(const NcclRow& row) {
  return row.count == 0 ? 0 : row.size / row.count / element_of(row.type, Op::none).size;
}

bool fits_collective(const NcclRow& row, Collective collective, Rank ranks) {
  // An alltoall in place is not a valid call, so nccl-tests checks it only out of place.
  const bool is_checked = row.timings.size() == 2 && !std::isnan(row.timings[0].error);
  return (!row.op.empty() && row.op != "none") == reduces(collective) &&
         (row.root >= 0) == has_root(collective) &&
         (row.count == 0 || ranks == 1 || (blocks_in(row) > 1) == has_blocks(collective)) &&
         (!is_checked || std::isnan(row.timings[1].error) == (collective == Collective::alltoall));
}

// busbw is algbw times a factor that depends on the rank count: see doc/PERFORMANCE.md of
// nccl-tests. Both are rounded to two decimals, or to five digits.
bool fits_ranks(const NcclRow& row, Collective collective, Rank ranks) {
  if (blocks_in(row) > 1) return std::cmp_equal(blocks_in(row), ranks);
  const double others = (ranks - 1.0) / ranks;
  const double factor = collective == Collective::allreduce ? 2 * others
                        : has_blocks(collective)            ? others
                                                            : 1;
  const NcclTiming& timing = row.timings.back();
  return !(std::abs(timing.busbw - (factor * timing.algbw)) > 0.02 + (0.001 * timing.busbw));
}

// The deviations that old versions put down to rounding are those of their DeltaMaxValue.
bool is_wrong(const NcclTiming& timing, Type type, Rank ranks) {
  const double rounding = type == Type::float16 || type == Type::bfloat16 ? 1e-2
                          : type == Type::float32                         ? 1e-5
                          : type == Type::float64                         ? 1e-12
                                                                          : 0;
  return timing.error >= 1 || timing.error > rounding * (ranks - 1);
}

// 0 if the hosts are not known. Nothing unless every host but the last has as many ranks.
std::optional<Rank> ranks_per_host_in(const NcclRun& run, Rank ranks) {
  if (std::ssize(run.hosts) != ranks) return 0;
  std::map<std::string_view, Rank> counts;
  for (const auto& [rank, host] : run.hosts) ++counts[host];
  const Rank most = std::ranges::max(counts | std::views::values);
  const Rank last = counts.at(run.hosts.rbegin()->second);
  if ((most * (std::ssize(counts) - 1)) + last != ranks) return std::nullopt;
  return most;
}

void add_nccl_row(const NcclRow& row, Collective collective, Rank ranks, Rank ranks_per_host,
                  const LogFacts& facts, Measurements& into) {
  const bool is_alltoall = collective == Collective::alltoall;
  const NcclTiming& timing = is_alltoall || std::isnan(row.timings.back().microseconds)
                                 ? row.timings.front()
                                 : row.timings.back();
  if (is_wrong(timing, row.type, ranks) || is_wrong(row.timings.front(), row.type, ranks))
    throw InputError("the run gave wrong results");
  if (std::isnan(timing.microseconds) || row.size == 0) return;
  CollectiveStudy call{.collective = collective, .type = row.type};
  if (row.op == "min" || row.op == "max") call.op = parse_op(row.op);
  if (row.op == "prod") call.op = Op::product;
  if (row.root >= ranks) throw InputError("the root is not among the ranks");
  if (row.root > 0) call.root = static_cast<Rank>(row.root);
  into.add(call, facts.algorithm.empty() ? "nccl" : facts.algorithm, ranks, {row.size},
           {timing.microseconds / 1e6})
      .ranks_per_host = ranks_per_host;
}

}  // namespace

void NcclRun::add_rank(std::uint64_t rank, std::uint64_t group, std::string_view host) {
  if (group != 0)
    throw InputError("the run is split into groups, which cannot be compared with one collective");
  if (rank >= topology::max_ranks)
    throw InputError(fmt::format("the rank is above the limit of {}", topology::max_ranks));
  if (rank == 0) hosts.clear();
  if (!hosts.emplace(static_cast<Rank>(rank), host).second) {
    throw InputError(
        fmt::format("rank {} is listed twice, so the lines of several runs are mixed; put each run "
                    "in its own file",
                    rank));
  }
}

std::optional<Type> nccl_type(std::string_view name) {
  static const std::map<std::string_view, Type> types{
      {"int8", Type::int8},      {"uint8", Type::uint8},       {"int32", Type::int32},
      {"uint32", Type::uint32},  {"int64", Type::int64},       {"uint64", Type::uint64},
      {"half", Type::float16},   {"bfloat16", Type::bfloat16}, {"float", Type::float32},
      {"double", Type::float64}, {"f8e4m3", Type::uint8},      {"f8e5m2", Type::uint8},
      {"fp8_e4m3", Type::uint8}, {"fp8_e5m2", Type::uint8}};
  const auto found = types.find(name);
  return found == types.end() ? std::nullopt : std::optional{found->second};
}

void refuse_launch_times() {
  throw InputError(
      "this run reports cputime, which is the time to launch a call and not to complete it; run "
      "nccl-tests without -C 1 (--report_cputime)");
}

void add_nccl_run(const NcclRun& run, const LogFacts& facts, Measurements& into) {
  if (run.rows.empty()) return;
  const std::string& place = run.rows.front().place;
  const bool is_named = !run.program.empty();
  if (!is_named && !facts.collective)
    detail::fail_at(place,
                    "this log of nccl-tests does not name its collective; give --collective");
  const std::optional<Collective> named =
      is_named ? collective_of_program(run.program) : facts.collective;
  if (!named) return into.leave_out_benchmark(run.program);
  const Collective collective = *named;

  // A pasted log often has only some of its `# Rank` lines.
  const Rank at_least = run.hosts.empty() ? 1 : run.hosts.rbegin()->first + 1;
  const bool can_check = has_blocks(collective) || collective == Collective::allreduce;
  const bool is_listed = std::ssize(run.hosts) == at_least && (can_check || !run.has_ellipsis);
  if (!is_listed && facts.ranks < at_least) {
    detail::fail_at(place, run.hosts.empty()
                               ? "this log of nccl-tests has no '# Rank' lines; give --ranks"
                               : fmt::format("this log of nccl-tests lists only {} of {} or more "
                                             "ranks; give their number with --ranks",
                                             run.hosts.size(), at_least));
  }
  const auto all_fit = [&](const auto& fits, Rank ranks) {
    return std::ranges::all_of(run.rows,
                               [&](const NcclRow& row) { return fits(row, collective, ranks); });
  };
  const Rank ranks = is_listed && (facts.ranks < at_least || all_fit(fits_ranks, at_least))
                         ? at_least
                         : facts.ranks;
  if (!is_named && !all_fit(fits_collective, ranks)) {
    return into.leave_out(place,
                          fmt::format("their columns are not those of {}, which --collective names",
                                      name_of(collective)));
  }
  if (!all_fit(fits_ranks, ranks)) {
    return into.leave_out(place,
                          fmt::format("their count or busbw is not that of {} on {} (if '# Rank' "
                                      "lines are missing, give --ranks)",
                                      name_of(collective), detail::counted(ranks, "rank")));
  }
  const std::optional<Rank> per_host = ranks_per_host_in(run, ranks);
  if (!per_host && !facts.has_placement) {
    return into.leave_out(
        place,
        "their hosts have different numbers of ranks (give --placement a hostfile that says so)");
  }
  const Rank ranks_per_host = per_host.value_or(0);
  for (const NcclRow& row : run.rows) {
    detail::at_place(row.place,
                     [&] { add_nccl_row(row, collective, ranks, ranks_per_host, facts, into); });
  }
}

}  // namespace tutti::scenarios

#include "scenarios/present/bench.hpp"

#include <fmt/core.h>

#include "algorithms/base/text.hpp"
#include "algorithms/runtime/layout.hpp"
#include "scenarios/present/bisection/summary.hpp"

namespace tutti::scenarios {
namespace {

constexpr std::string_view bench_columns =
    "{:>11} {:>10} {:>8} {:>7} {:>4} {:>11} {:>8} {:>8} {:>6}  {}\n";

Bandwidth bus_bandwidth(Collective collective, const Measurement& result, Rank ranks) {
  return detail::bus_factor(collective, ranks) * (result.size / result.seconds);
}

}  // namespace

std::string bench_heading(const BenchJob& job, std::optional<Collective> collective) {
  std::string title = fmt::format(
      "{}: {} on {}, transport {}, {}\n", collective ? name_of(*collective) : "bisection",
      detail::counted(job.ranks, "rank"), detail::counted(job.hosts, "host"), job.transport,
      job.bound ? "bound to cores" : "not bound to cores");
  if (!collective) return title;
  return title + "\n" +
         fmt::format(bench_columns, "size", "count", "type", "redop", "root", "time", "algbw",
                     "busbw", "#wrong", "algorithm") +
         fmt::format("{:>11} {:>10} {:>33} {:>8} {:>8}\n", "(B)", "(elements)", "(µs)", "(GB/s)",
                     "(GB/s)");
}

Row bench_row(const BenchJob& job, const BenchCase& what, const Measurement& result) {
  Row row{{"collective", name_of(what.collective)},
          {"algorithm", what.algorithm},
          {"ranks", job.ranks},
          {"bytes", result.size},
          {"count", result.count},
          {"type", name_of(what.element.type)}};
  if (reduces(what.collective)) row.push_back({"op", name_of(what.element.op)});
  if (has_root(what.collective)) row.push_back({"root", what.root});
  row.push_back({"transport", job.transport});
  if (!result.skipped.empty()) {
    row.push_back({"skipped", result.skipped});
    return row;
  }
  if (what.algorithm == "auto") row.push_back({"chosen", result.chosen});
  append(row, {{"iters", result.iters},
               {"separate", what.separate},
               {"seconds", result.seconds},
               {"algbw", result.size / result.seconds},
               {"busbw", bus_bandwidth(what.collective, result, job.ranks)},
               {"wrong", result.wrong}});
  return row;
}

std::string bench_text(const BenchJob& job, const BenchCase& what, const Measurement& result) {
  if (!result.skipped.empty()) {
    return fmt::format("{:>11} {:>10}  skipped: {}\n", result.size.value, result.count,
                       result.skipped);
  }
  const auto giga = [](Bandwidth rate) { return fmt::format("{:.3f}", rate.value / 1e9); };
  return fmt::format(bench_columns, result.size.value, result.count, name_of(what.element.type),
                     reduces(what.collective) ? name_of(what.element.op) : "-",
                     has_root(what.collective) ? std::to_string(what.root) : "-",
                     fmt::format("{:.2f}", result.seconds.value * 1e6),
                     giga(result.size / result.seconds),
                     giga(bus_bandwidth(what.collective, result, job.ranks)), result.wrong,
                     what.algorithm == "auto" ? "auto: " + result.chosen : what.algorithm);
}

Row bench_row(const BenchJob& job, const BisectionCase& what, const BisectionMeasurement& result) {
  Row row{{"pattern", to_string(what.pattern)},
          {"method", "measure"},
          {"ranks", job.ranks},
          {"bytes", what.size},
          {"reps", what.reps},
          {"transport", job.transport}};
  append(row, fields_of(result.summary));
  row.push_back({"wrong", result.wrong});
  if (!result.flows.empty()) row.push_back({"pairs", flow_list(result.flows)});
  return row;
}

std::string bench_text(const BenchJob& /*job*/, const BisectionCase& what,
                       const BisectionMeasurement& result) {
  std::string text = fmt::format("\n{}, {} per message, {} wrong bytes\n", to_string(what.pattern),
                                 to_string(what.size), result.wrong);
  for (const std::string& finding : findings_of(result.summary)) text += wrapped(finding, "  ");
  text += "\n" + to_text(histogram_table(result.summary));
  return result.flows.empty() ? text : text + "\n" + to_text(flow_table(result.flows));
}

}  // namespace tutti::scenarios

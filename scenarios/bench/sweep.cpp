#include "scenarios/bench/sweep.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "algorithms/core/layout.hpp"
#include "scenarios/output/table.hpp"

namespace tutti::scenarios {
namespace {

constexpr std::string_view columns =
    "{:>11} {:>10} {:>8} {:>7} {:>4} {:>11} {:>8} {:>8} {:>6}  {}\n";

void say(BenchReport& report, const BenchSetting& setting, const std::string& text) {
  report.results.text += text;
  if (setting.on_text) setting.on_text(text);
}

std::string counted(int count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string heading(const BasicCommunicator& world, const BenchSetting& setting,
                    std::string_view what) {
  return fmt::format("{}: {} on {}, transport {}, {}\n", what, counted(world.size(), "rank"),
                     counted(world.hierarchy().domains(0), "host"), setting.transport,
                     setting.bound ? "bound to cores" : "not bound to cores");
}

Bandwidth bus_bandwidth(Collective collective, const Measurement& result, Rank ranks) {
  return detail::bus_factor(collective, ranks) * (result.size / result.seconds);
}

Row row_of(const BenchCase& what, const Measurement& result, Rank ranks,
           const std::string& transport) {
  Row row{{"collective", name_of(what.collective)},
          {"algorithm", what.algorithm},
          {"ranks", ranks},
          {"bytes", result.size},
          {"count", result.count},
          {"type", name_of(what.element.type)}};
  if (reduces(what.collective)) row.push_back({"op", name_of(what.element.op)});
  if (has_root(what.collective)) row.push_back({"root", what.root});
  row.push_back({"transport", transport});
  if (!result.skipped.empty()) {
    row.push_back({"skipped", result.skipped});
    return row;
  }
  if (what.algorithm == "auto") row.push_back({"chosen", result.chosen});
  append(row, {{"iters", result.iters},
               {"separate", what.separate},
               {"seconds", result.seconds},
               {"algbw", result.size / result.seconds},
               {"busbw", bus_bandwidth(what.collective, result, ranks)},
               {"wrong", result.wrong}});
  return row;
}

std::string line_of(const BenchCase& what, const Measurement& result, Rank ranks) {
  if (!result.skipped.empty()) {
    return fmt::format("{:>11} {:>10}  skipped: {}\n", result.size.value, result.count,
                       result.skipped);
  }
  const auto giga = [](Bandwidth rate) { return fmt::format("{:.3f}", rate.value / 1e9); };
  return fmt::format(columns, result.size.value, result.count, name_of(what.element.type),
                     reduces(what.collective) ? name_of(what.element.op) : "-",
                     has_root(what.collective) ? std::to_string(what.root) : "-",
                     fmt::format("{:.2f}", result.seconds.value * 1e6),
                     giga(result.size / result.seconds),
                     giga(bus_bandwidth(what.collective, result, ranks)), result.wrong,
                     what.algorithm == "auto" ? "auto: " + result.chosen : what.algorithm);
}

}  // namespace

BenchReport bench_collective(const BasicCommunicator& world, const BenchSetting& setting,
                             BenchCase base, const std::vector<std::string>& algorithms,
                             const std::vector<Bytes>& sizes) {
  BenchReport report;
  say(report, setting,
      heading(world, setting, name_of(base.collective)) + "\n" +
          fmt::format(columns, "size", "count", "type", "redop", "root", "time", "algbw", "busbw",
                      "#wrong", "algorithm") +
          fmt::format("{:>11} {:>10} {:>33} {:>8} {:>8}\n", "(B)", "(elements)", "(µs)", "(GB/s)",
                      "(GB/s)"));
  std::optional<std::size_t> previous_count;
  for (const Bytes size : sizes) {
    // Several sizes may round down to the same vector.
    const std::size_t count =
        detail::count_for_size(base.collective, size, {base.element.size}, world.size());
    if (std::exchange(previous_count, count) == count) continue;
    base.size = size;
    for (const std::string& algorithm : algorithms) {
      base.algorithm = algorithm;
      const Measurement result = measure(world, base);
      report.wrong += result.wrong;
      report.results.rows.push_back(row_of(base, result, world.size(), setting.transport));
      say(report, setting, line_of(base, result, world.size()));
    }
  }
  return report;
}

BenchReport bench_bisection(const BasicCommunicator& world, const BenchSetting& setting,
                            const BisectionOptions& options, std::uint64_t seed) {
  for (const bisection::Pattern pattern : options.patterns)
    flows_of(pattern, world.size(), seed, 0);
  BenchReport report;
  say(report, setting, heading(world, setting, "bisection"));
  for (const bisection::Pattern pattern : options.patterns) {
    for (const Bytes size : options.sizes.list()) {
      std::vector<Row> pairs;
      BisectionCase what{pattern, size, options.rounds, options.reps, options.buckets, seed};
      what.on_round = [&](std::size_t round, const std::vector<FlowSample>& samples) {
        if (!options.print_pairs) return;
        for (Row& pair : pair_rows(round, {size.value * options.reps}, samples)) {
          pairs.push_back(std::move(pair));
        }
      };
      const BisectionMeasurement result = measure(world, what);
      report.wrong += result.wrong;

      Row row{{"pattern", to_string(pattern)}, {"method", "measure"},
              {"ranks", world.size()},         {"bytes", size},
              {"reps", options.reps},          {"transport", setting.transport}};
      append(row, fields_of(result.summary));
      row.push_back({"wrong", result.wrong});
      std::string text = fmt::format("\n{}, {} a message, {} wrong bytes\n", to_string(pattern),
                                     to_string(size), result.wrong);
      for (const std::string& finding : findings_of(result.summary)) text += wrapped(finding, "  ");
      text += "\n" + histogram_text(result.summary);
      if (!pairs.empty()) {
        std::vector<std::string> fields;
        for (const Field& field : pairs.front()) fields.push_back(field.name);
        text += "\n" + to_text(table_of(pairs, fields));
        row.push_back({"pairs", List(pairs.begin(), pairs.end())});
      }
      report.results.rows.push_back(std::move(row));
      say(report, setting, text);
    }
  }
  return report;
}

}  // namespace tutti::scenarios

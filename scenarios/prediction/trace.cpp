#include "scenarios/prediction/trace.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "scenarios/prediction/winners.hpp"
#include "sim/topology/topology.hpp"

namespace tutti::scenarios {
namespace {

struct TracedCase {
  std::string name;
  const Grid* grid = nullptr;
  Win entry;
};

std::int64_t nanoseconds(Seconds time) { return std::llround(time.value * 1e9); }

std::string naming(std::string_view what, std::size_t process, std::size_t thread,
                   const std::string& name) {
  return fmt::format(
      ",\n"
      R"({{"ph":"M","name":"{}_name","pid":{},"tid":{},"args":{{"name":{}}}}})",
      what, process, thread, to_json(name));
}

// In a worker. Perfetto drops slices of one thread that overlap without nesting, so an operation
// goes to the first thread of its rank that is free.
std::string events_of(const TracedCase& traced, std::size_t process) {
  const Setting& setting = *traced.grid->setting;
  sim::Case what = traced.grid->case_of(*traced.entry.at, traced.entry.algorithm);
  what.trace = true;
  std::vector<sim::TraceEvent> events =
      sim::predict(setting.cluster, setting.placement, what).trace;
  std::ranges::stable_sort(events, {}, [](const sim::TraceEvent& event) {
    return std::tuple{event.rank, event.start.value};
  });

  std::string json = naming("process", process, 0, traced.name);
  Rank rank = -1;
  std::size_t first_thread = 1;
  std::vector<std::int64_t> busy_until;
  for (const sim::TraceEvent& event : events) {
    if (std::exchange(rank, event.rank) != event.rank)
      first_thread += std::exchange(busy_until, {}).size();
    const std::int64_t start = nanoseconds(event.start);
    const auto free = static_cast<std::size_t>(
        std::ranges::find_if(busy_until, [&](std::int64_t end) { return end <= start; }) -
        busy_until.begin());
    if (free == busy_until.size()) {
      busy_until.emplace_back();
      const std::string& host =
          setting.cluster.topology().names[setting.placement.seats[rank].host];
      json +=
          naming("thread", process, first_thread + free, fmt::format("rank {} on {}", rank, host));
    }
    busy_until[free] = nanoseconds(event.end);
    json += fmt::format(
        ",\n"
        R"({{"ph":"X","name":"{}","pid":{},"tid":{},"ts":{:.3f},"dur":{:.3f},)"
        R"("args":{{"rank":{},"bytes":{}{}}}}})",
        event.name, process, first_thread + free, static_cast<double>(start) / 1e3,
        static_cast<double>(busy_until[free] - start) / 1e3, rank, event.size.value,
        event.peer < 0 ? "" : fmt::format(R"(,"peer":{})", event.peer));
  }
  return json;
}

}  // namespace

void Trace::add(std::string_view study, const std::vector<Grid>& grids, const Runner& runner) {
  std::vector<TracedCase> cases;
  std::vector<double> weights;
  for (const Grid& grid : grids) {
    const std::vector<Win> wins = wins_of(grid);
    if (wins.empty()) continue;
    for (const Win& entry : ranking_at(*wins.back().at)) {
      std::string name = fmt::format("{}: {}, {}, {}", study, grid.algorithms[entry.algorithm],
                                     to_string(entry.at->size), grid.setting->label);
      const std::uint64_t messages = entry.outcome().result->messages;
      if (messages_ + messages > most_messages) {
        left_out_.push_back(std::move(name));
        continue;
      }
      messages_ += messages;
      weights.push_back(static_cast<double>(messages + 1));
      cases.push_back({std::move(name), &grid, entry});
    }
  }
  std::vector<std::string> events(cases.size());
  runner.run(
      "trace", weights, [&](std::size_t i) { return events_of(cases[i], cases_ + i + 1); },
      [&](std::size_t i, std::string json) { events[i] = std::move(json); });
  for (const std::string& json : events) events_ += json;
  cases_ += cases.size();
}

std::string Trace::to_json() const {
  // Each event starts with a comma.
  return fmt::format(
      R"({{"otherData":{{"version":1}},"displayTimeUnit":"ns","traceEvents":[{}{}]}}{})",
      std::string_view{events_}.substr(events_.empty() ? 0 : 1), '\n', '\n');
}

}  // namespace tutti::scenarios

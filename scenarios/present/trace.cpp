#include "scenarios/present/trace.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "algorithms/base/text.hpp"
#include "scenarios/present/format/results.hpp"

namespace tutti::scenarios {
namespace {

constexpr std::array operation_names{"send", "recv", "recv_combine", "copy", "combine"};

std::int64_t nanoseconds(Seconds time) { return std::llround(time.value * 1e9); }

std::string naming(std::string_view what, std::size_t process, std::size_t thread,
                   const std::string& name) {
  return fmt::format(
      ",\n"
      R"({{"ph":"M","name":"{}_name","pid":{},"tid":{},"args":{{"name":{}}}}})",
      what, process, thread, to_json(name));
}

struct TraceSlice {
  Rank rank = 0;
  Seconds start;
  Seconds end;
  std::string_view name;
  const sim::TraceEvent* event = nullptr;  // null for a step
};

std::vector<TraceSlice> slices_of(const TracedJob& traced) {
  std::vector<TraceSlice> slices;
  for (const StepSpan& span : traced.result.timeline)
    slices.push_back({span.rank, span.start, span.end, traced.result.by_step[span.step].name});
  for (const sim::TraceEvent& event : traced.events) {
    slices.push_back({event.rank, event.start, event.end,
                      operation_names[static_cast<std::size_t>(event.kind)], &event});
  }
  return slices;
}

std::string arguments_of(const TraceSlice& slice) {
  std::string json = fmt::format(R"("rank":{})", slice.rank);
  if (slice.event == nullptr) return json;
  json += fmt::format(R"(,"bytes":{})", slice.event->size.value);
  return slice.event->peer < 0 ? json : json + fmt::format(R"(,"peer":{})", slice.event->peer);
}

// Perfetto drops slices of one thread that overlap without nesting, so each goes to the first
// thread of its rank that is free.
std::string process_of(const TracedJob& traced, std::size_t process) {
  std::vector<TraceSlice> slices = slices_of(traced);
  std::ranges::stable_sort(
      slices, {}, [](const TraceSlice& slice) { return std::pair{slice.rank, slice.start}; });
  std::string json = naming("process", process, 0, traced.name);
  Rank rank = -1;
  std::size_t first_thread = 1;
  std::vector<std::int64_t> busy_until;
  for (const TraceSlice& slice : slices) {
    if (std::exchange(rank, slice.rank) != slice.rank)
      first_thread += std::exchange(busy_until, {}).size();
    const std::int64_t start = nanoseconds(slice.start);
    const auto free = static_cast<std::size_t>(
        std::ranges::find_if(busy_until, [&](std::int64_t end) { return end <= start; }) -
        busy_until.begin());
    if (free == busy_until.size()) {
      busy_until.emplace_back();
      json += naming("thread", process, first_thread + free,
                     fmt::format("rank {} on {}", rank, traced.host_of(rank)));
    }
    busy_until[free] = nanoseconds(slice.end);
    json += fmt::format(
        ",\n"
        R"({{"ph":"X","name":{},"pid":{},"tid":{},"ts":{:.3f},"dur":{:.3f},"args":{{{}}}}})",
        to_json(slice.name), process, first_thread + free, static_cast<double>(start) / 1e3,
        static_cast<double>(busy_until[free] - start) / 1e3, arguments_of(slice));
  }
  return json;
}

}  // namespace

std::string to_chrome_trace(const Trace& trace) {
  std::string events;
  std::size_t process = 0;
  for (const TracedJob& traced : trace.jobs) events += process_of(traced, ++process);
  // Each event starts with a comma.
  return fmt::format(
      R"({{"otherData":{{"version":1}},"displayTimeUnit":"ns","traceEvents":[{}{}]}}{})",
      std::string_view{events}.substr(events.empty() ? 0 : 1), '\n', '\n');
}

std::vector<std::string> warnings_of(const Trace& trace) {
  const std::string limit =
      fmt::format("a trace holds at most {} messages", detail::with_commas(max_traced_messages));
  std::vector<std::string> warnings;
  if (!trace.left_out.empty()) {
    warnings.push_back(
        fmt::format("{}, so it lacks {}, such as '{}'; choose fewer algorithms or ranks", limit,
                    detail::counted(trace.left_out.size(), "case"), trace.left_out.front()));
  }
  if (!trace.abridged.empty()) {
    warnings.push_back(
        fmt::format("{}, so for large workloads such as '{}' it has only the steps of a few ranks",
                    limit, trace.abridged.front()));
  }
  for (const std::string& name : trace.failed)
    warnings.push_back(fmt::format("the trace lacks '{}', whose worker process died", name));
  return warnings;
}

}  // namespace tutti::scenarios

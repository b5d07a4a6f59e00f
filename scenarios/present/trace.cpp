#include "scenarios/present/trace.hpp"

#include <fmt/core.h>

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

std::string case_name(const TracedCase& traced) {
  return fmt::format("{}: {}, {}, {}", traced.study->name, traced.entry.outcome().name,
                     to_string(traced.entry.at->size), traced.grid->setting->label);
}

// Perfetto drops slices of one thread that overlap without nesting, so an operation
// goes to the first thread of its rank that is free.
std::string events_of(const TracedCase& traced, std::size_t process) {
  const Setting& setting = *traced.grid->setting;
  std::string json = naming("process", process, 0, case_name(traced));
  Rank rank = -1;
  std::size_t first_thread = 1;
  std::vector<std::int64_t> busy_until;
  for (const sim::TraceEvent& event : traced.events) {
    if (std::exchange(rank, event.rank) != event.rank)
      first_thread += std::exchange(busy_until, {}).size();
    const std::int64_t start = nanoseconds(event.start);
    const auto free = static_cast<std::size_t>(
        std::ranges::find_if(busy_until, [&](std::int64_t end) { return end <= start; }) -
        busy_until.begin());
    if (free == busy_until.size()) {
      busy_until.emplace_back();
      const std::string& host = setting.host_of(rank);
      json +=
          naming("thread", process, first_thread + free, fmt::format("rank {} on {}", rank, host));
    }
    busy_until[free] = nanoseconds(event.end);
    json += fmt::format(
        ",\n"
        R"({{"ph":"X","name":"{}","pid":{},"tid":{},"ts":{:.3f},"dur":{:.3f},)"
        R"("args":{{"rank":{},"bytes":{}{}}}}})",
        operation_names[static_cast<std::size_t>(event.kind)], process, first_thread + free,
        static_cast<double>(start) / 1e3, static_cast<double>(busy_until[free] - start) / 1e3, rank,
        event.size.value, event.peer < 0 ? "" : fmt::format(R"(,"peer":{})", event.peer));
  }
  return json;
}

}  // namespace

std::string to_chrome_trace(const Trace& trace) {
  std::string events;
  for (std::size_t i = 0; i < trace.cases.size(); ++i) events += events_of(trace.cases[i], i + 1);
  // Each event starts with a comma.
  return fmt::format(
      R"({{"otherData":{{"version":1}},"displayTimeUnit":"ns","traceEvents":[{}{}]}}{})",
      std::string_view{events}.substr(events.empty() ? 0 : 1), '\n', '\n');
}

std::string left_out_warning(const Trace& trace) {
  return fmt::format(
      "a trace holds at most {} messages, so it lacks {}, such as '{}'; choose fewer algorithms or "
      "ranks",
      detail::with_commas(max_traced_messages), detail::counted(trace.left_out.size(), "case"),
      case_name(trace.left_out.front()));
}

}  // namespace tutti::scenarios

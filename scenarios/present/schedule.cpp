#include "scenarios/present/schedule.hpp"

#include <fmt/core.h>

#include "algorithms/base/text.hpp"

namespace tutti::scenarios {

Results results_of(const ScheduleRequest& request, Rank ranks, const ExportedSchedule& schedule) {
  Results results;
  results.text = fmt::format(
      "{} of {} by {} on {} ranks: proved, and within MSCCL's limits\n"
      "{}, {}, at most {} on a GPU and {} in one\n"
      "predicted at {}, against {} for the algorithm\n",
      name_of(request.collective), to_string(schedule.size), schedule.chosen, ranks,
      detail::counted(schedule.chunks, "chunk"), detail::counted(schedule.channels, "channel"),
      detail::counted(schedule.thread_blocks, "thread block"),
      detail::counted(schedule.steps, "step"), to_string(schedule.seconds),
      to_string(schedule.algorithm_seconds));
  results.rows.push_back({{"collective", std::string{name_of(request.collective)}},
                          {"algorithm", request.algorithm},
                          {"chosen", schedule.chosen},
                          {"ranks", ranks},
                          {"bytes", schedule.size.value},
                          {"chunks", schedule.chunks},
                          {"channels", schedule.channels},
                          {"thread_blocks", schedule.thread_blocks},
                          {"steps", schedule.steps},
                          {"seconds", schedule.seconds.value},
                          {"algorithm_seconds", schedule.algorithm_seconds.value}});
  return results;
}

std::vector<std::string> warnings_about(const ExportedSchedule& schedule) {
  constexpr double notable_loss = 1.1;
  std::vector<std::string> warnings = schedule.remarks;
  if (schedule.seconds > notable_loss * schedule.algorithm_seconds) {
    warnings.push_back(fmt::format(
        "within MSCCL's limits the schedule takes {:.2f} times as long as its algorithm",
        schedule.seconds / schedule.algorithm_seconds));
  }
  return warnings;
}

}  // namespace tutti::scenarios

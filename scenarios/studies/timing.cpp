#include "scenarios/studies/timing.hpp"

#include <algorithm>
#include <map>

namespace tutti::scenarios {

Seconds Distribution::median() const {
  return 0.5 * (times[(times.size() - 1) / 2] + times[times.size() / 2]);
}

Seconds Distribution::p95() const { return times[(((95 * times.size()) + 99) / 100) - 1]; }

void add_distributions(const Study& study, std::vector<Timing>& timings,
                       const std::vector<Timing>& further) {
  const auto case_of = [](const Setting& setting) {
    return std::pair{setting.variant.name, setting.placement_name};
  };
  const auto row_of = [&](const Timing& timing) {
    return std::tuple{case_of(*timing.setting), timing.question, timing.size.value, timing.entrant};
  };
  std::map<decltype(case_of(study.settings.front())), std::size_t> further_connected;
  for (const Setting& setting : study.further_draws) ++further_connected[case_of(setting)];
  std::map<decltype(row_of(timings.front())), std::vector<const Timing*>> finished;
  for (const std::vector<Timing>* list : {&std::as_const(timings), &further}) {
    for (const Timing& timing : *list) {
      if (timing.seconds) finished[row_of(timing)].push_back(&timing);
    }
  }
  for (Timing& timing : timings) {
    Distribution& all = timing.distribution.emplace(
        Distribution{study.draws, study.draws - 1 - further_connected[case_of(*timing.setting)]});
    const std::vector<const Timing*>& draws = finished[row_of(timing)];
    if (draws.empty()) continue;
    for (const Timing* draw : draws) all.times.push_back(*draw->seconds);
    std::ranges::sort(all.times);
    all.worst_draw = std::ranges::max(draws, {}, &Timing::seconds)->setting->draw;
  }
}

std::vector<Timing> best_of_each_setting(const std::vector<Timing>& timings) {
  std::vector<Timing> best;
  for (const Timing& timing : timings) {
    if (!timing.is_contender || !timing.seconds) continue;
    if (best.empty() || best.back().setting != timing.setting) {
      best.push_back(timing);
    } else if (timing.time_for_work() < best.back().time_for_work()) {
      best.back() = timing;
    }
  }
  return best;
}

}  // namespace tutti::scenarios

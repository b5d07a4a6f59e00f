#include <fmt/core.h>

#include <algorithm>

#include "algorithms/parts/topology_order.hpp"
#include "algorithms/selection/tuning.hpp"
#include "scenarios/tuning/target.hpp"

namespace tutti::scenarios {
namespace {

bool in_topology_order(const Setting& setting) {
  return parts::TopologyOrder::of(Group{setting.placement.hierarchy}).is_rank_order;
}

bool has_parameter(const Algorithm& algorithm, std::string_view name) {
  return std::ranges::count(algorithm.parameters, name, &Parameter::name) > 0;
}

std::vector<std::string> candidates(const TuneRequest& request, Collective collective) {
  if (algorithms_for(collective).size() < 2) return {};
  const bool order_matters = !std::ranges::all_of(request.settings, in_topology_order);
  std::vector<std::string> names;
  for (const std::string& text : request.algorithms.list(collective)) {
    if (text == "auto") continue;
    const Algorithm& algorithm = Choice{collective, text}.algorithm();
    if (request.keep_order && reduces(collective) && !algorithm.traits.keeps_order) continue;
    // It comes first, and so wins a tie: it also suits placements that were not tried.
    const bool reorders = request.algorithms.text == "all" && has_parameter(algorithm, "order");
    if (reorders) names.push_back(text + ":order=topology");
    if (!reorders || order_matters) names.push_back(text);
  }
  if (request.algorithms.text == "all" && !request.keep_order) names.emplace_back("auto");
  return names;
}

std::string exactly(Bytes size) {
  std::string text = to_string(size);
  std::erase(text, ' ');
  return parse_bytes(text) == size ? text : fmt::format("{}B", size.value);
}

std::string file(const std::vector<Schedule>& schedules, Rank ranks, const std::string& origin) {
  std::string text =
      fmt::format("{}\n{}\nranks {}\n", selection::Tuning::first_line, origin, ranks);
  for (const Schedule& schedule : schedules) {
    for (const Step& step : schedule.steps) {
      std::string algorithm = step.algorithm.empty() ? "auto" : step.algorithm;
      std::erase(algorithm, ' ');
      text += fmt::format("{:<15} {:<9} {}\n", name_of(schedule.collective), exactly(step.from),
                          algorithm);
    }
  }
  return text;
}

}  // namespace

const TuneTarget tutti_target{
    .candidates = candidates,
    .file = file,
    .fields = [](Collective, const Step&) { return Row{}; },
    .warnings = [](const std::vector<Schedule>&) { return std::vector<std::string>{}; },
    .usage = [](const std::string& path, Rank) { return "export TUTTI_TUNING=" + path; }};

}  // namespace tutti::scenarios

#include "algorithms/selection/teams.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tutti/error.hpp>

namespace tutti::selection {

Teams::Teams(std::vector<Team> teams)
    : teams_(std::move(teams)),
      largest_(std::ranges::max(teams_, {}, [](Team team) { return team.group->size(); }).group),
      meter_(&largest_->job().cached<TrafficMeter>()) {}

const Teams& Teams::of(const Group& group) { return group.cached<Teams>(); }

std::vector<Flow> Teams::flows_of(Pattern pattern) const {
  std::vector<Flow> flows;
  for (const auto [group, root] : teams_) {
    const Rank size = group->size();
    const std::size_t first = flows.size();
    if (size == 1) continue;
    if (pattern.list_from != nullptr) {
      pattern.list_from(*group, root % size, pattern.argument, flows);
    } else {
      pattern.list(*group, pattern.argument, flows);
    }
    const Rank turn = pattern.list_from != nullptr ? 0 : root;
    for (Flow& flow : std::span{flows}.subspan(first)) {
      for (Rank* end : {&flow.from, &flow.to}) {
        if (*end < 0 || *end >= size)
          throw Error(fmt::format("a pattern among {} ranks names rank {}", size, *end));
        *end = group->job_rank((*end + turn) % size);
      }
      if (!pattern.backwards) continue;
      std::swap(flow.from, flow.to);
      flow.round = -flow.round;
    }
  }
  std::erase_if(flows, [](const Flow& flow) { return flow.from == flow.to; });
  return flows;
}

const Traffic& Teams::traffic(Pattern pattern, bool striped) const {
  for (const Known& known : known_) {
    if (known.pattern == pattern && known.striped == striped) return *known.traffic;
  }
  const Traffic& traffic = meter_->measure(flows_of(pattern), {striped, pattern.is_sample});
  known_.push_back({pattern, striped, &traffic});
  return traffic;
}

}  // namespace tutti::selection

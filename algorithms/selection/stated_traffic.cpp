#include "algorithms/selection/stated_traffic.hpp"

#include "algorithms/selection/teams.hpp"

namespace tutti::selection {

// An estimate is a sum of multiples of priced patterns. So it is evaluated once for each pattern,
// to learn that pattern's multiplier.
std::optional<std::vector<StatedFlow>> stated_traffic(const Choice& choice, const Shape& shape) {
  const Algorithm& algorithm = choice.algorithm();
  if (algorithm.estimate == nullptr || algorithm.spell_out != nullptr) return std::nullopt;
  const Teams& teams = Teams::of(*shape.group);
  std::vector<StatedFlow> stated;
  for (PatternLog log;; log = {log.counted + 1}) {
    const std::optional<Estimate> estimate = algorithm.estimate({teams, shape, 1, &log}, choice);
    if (!estimate) return std::nullopt;
    if (log.counted >= log.uses.size()) return stated;
    const auto& [pattern, bytes, is_chain] = log.uses[log.counted];
    if (pattern.is_sample) return std::nullopt;
    for (const Flow& flow : teams.flows_of(pattern)) {
      const bool closes_ring = is_chain && (reduces(shape.collective) ? flow.from : flow.to) == 0;
      if (!closes_ring)
        stated.push_back({flow, estimate->repeats, estimate->repeats * flow.share * bytes});
    }
  }
}

}  // namespace tutti::selection

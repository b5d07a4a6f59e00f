#include "scenarios/present/common/fields.hpp"

namespace tutti::scenarios {

std::string name_of(const Bottleneck& bottleneck) {
  if (bottleneck.kind == Bottleneck::Kind::none) return "none";
  return (bottleneck.kind == Bottleneck::Kind::memory ? "memory of " : "") + bottleneck.name;
}

Row bottleneck_fields(const Bottleneck& bottleneck) {
  return {{"bottleneck", name_of(bottleneck)}, {"bottleneck_seconds", bottleneck.busy}};
}

Field level_field(const Prediction& prediction) {
  Row by_level;
  for (const auto& [level, bytes] : prediction.bytes_by_level) by_level.push_back({level, bytes});
  return {"bytes_by_level", by_level};
}

Row accuracy_fields(const Accuracy& accuracy) {
  return {{"exact", accuracy.exact},
          {"error_estimate", accuracy.error_estimate},
          {"simulated_messages", accuracy.simulated_messages}};
}

}  // namespace tutti::scenarios

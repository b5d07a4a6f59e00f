#include "scenarios/present/shipped.hpp"

namespace tutti::scenarios {

Results results_of(const std::vector<ShippedScenario>& shipped) {
  Results results;
  for (const auto& [name, question] : shipped)
    results.rows.push_back({{"scenario", name}, {"name", question}});
  results.text = to_text(Table{{}, table_of(results.rows, {"scenario", "name"}).lines});
  return results;
}

}  // namespace tutti::scenarios

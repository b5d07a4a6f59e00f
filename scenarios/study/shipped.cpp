#include "scenarios/study/shipped.hpp"

#include <array>

#include "algorithms/support/spelling.hpp"
#include "scenarios/output/table.hpp"
#include "sim/topology/yaml.hpp"

namespace tutti::scenarios {
namespace {

struct Shipped {
  std::string_view name;
  std::string_view text;
};

constexpr auto shipped = std::to_array<Shipped>({
#include "shipped.inc"
});

}  // namespace

std::string_view shipped_scenario(std::string_view name) {
  std::vector<std::string_view> names;
  for (const Shipped& scenario : shipped) names.push_back(scenario.name);
  return shipped[detail::index_of_name("file or shipped scenario", name, names)].text;
}

Results list_shipped_scenarios() {
  Results results;
  for (const auto& [name, text] : shipped) {
    results.rows.push_back(
        {{"scenario", name}, {"name", yaml::parse(text, name).at("name").text()}});
  }
  results.text = to_text(Table{{}, table_of(results.rows, {"scenario", "name"}).lines});
  return results;
}

}  // namespace tutti::scenarios

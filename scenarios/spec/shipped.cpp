#include "scenarios/spec/shipped.hpp"

#include <array>

#include "algorithms/base/spelling.hpp"
#include "algorithms/base/yaml/node.hpp"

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

std::vector<ShippedScenario> shipped_scenarios() {
  std::vector<ShippedScenario> all;
  for (const auto& [name, text] : shipped)
    all.push_back({name, yaml::parse(text, name).at("name").text()});
  return all;
}

}  // namespace tutti::scenarios

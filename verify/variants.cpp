#include "verify/variants.hpp"

#include <fmt/core.h>

#include <tutti/registry.hpp>

#include "algorithms/base/text.hpp"
#include "verify/choices.hpp"

namespace tutti::verify {
namespace {

constexpr std::size_t max_number = 8;

std::vector<std::string> other_values(const Algorithm& algorithm, const Parameter& parameter) {
  std::vector<std::string> values = parameter.words;
  if (parameter.kind == Parameter::Kind::number) {
    const std::size_t last =
        std::min(std::max(max_number, parameter.minimum + 1), parameter.maximum);
    for (std::size_t n = parameter.minimum; n <= last; ++n) values.push_back(std::to_string(n));
    const std::size_t usual = Choice{algorithm}.number(parameter.name);
    if (usual >= last && usual < parameter.maximum) values.push_back(std::to_string(usual + 1));
  } else if (parameter.kind == Parameter::Kind::bytes) {
    // 8 B is shorter than some elements, and 1,001 B is not a multiple of most.
    for (const std::size_t size : {8, 1001})
      detail::add_once(values,
                       fmt::format("{}B", std::clamp(size, parameter.minimum, parameter.maximum)));
  } else if (parameter.kind == Parameter::Kind::algorithms) {
    for (const Algorithm* nested : algorithms_for(parse_collective(parameter.name))) {
      if (nested->name != algorithm.name) values.push_back(nested->name);
    }
  }
  std::erase(values, parameter.default_value);
  return values;
}

}  // namespace

std::vector<Choice> variants_of(const Choice& choice) {
  std::vector<Choice> variants{choice};
  if (!settings_of(choice).empty()) return variants;
  const Algorithm& algorithm = choice.algorithm();
  std::vector<std::string> settings;
  std::vector<std::string> together;
  for (const Parameter& parameter : algorithm.parameters) {
    const std::size_t first = settings.size();
    for (const std::string& value : other_values(algorithm, parameter))
      settings.push_back(fmt::format("{}={}", parameter.name, value));
    if (settings.size() > first) together.push_back(settings[first]);
  }
  if (together.size() > 1) settings.push_back(detail::joined(together, ","));
  for (const std::string& sample : algorithm.samples.settings) detail::add_once(settings, sample);
  for (const std::string& each : settings) variants.emplace_back(algorithm, each);
  return variants;
}

bool is_sample(const Choice& choice) {
  return std::ranges::count(choice.algorithm().samples.settings, settings_of(choice)) > 0;
}

}  // namespace tutti::verify

#include "sim/formats/kinds/kind.hpp"

#include <fmt/core.h>

#include "algorithms/base/text.hpp"

namespace tutti::topology {

const std::vector<Kind>& all_kinds() {
  static const std::vector<Kind> all{
#define TUTTI_KIND(name) kinds::name(),
#include "sim/formats/kinds/list.inc"
#undef TUTTI_KIND
  };
  return all;
}

std::uint32_t count_of(const yaml::Node& keys, std::string_view key) {
  return static_cast<std::uint32_t>(keys.at(key).count(1, max_hosts));
}

double oversubscription_of(const yaml::Node& keys) {
  const yaml::Node* key = keys.find("oversubscription");
  if (key == nullptr) return 1;
  const std::string& text = key->text();
  const std::size_t colon = text.find(':');
  double ratio = key->with_text(text.substr(0, colon)).number();
  if (colon != std::string::npos) ratio /= key->with_text(text.substr(colon + 1)).number();
  if (!(ratio >= 1 && ratio <= 1024))
    key->fail(
        "give the ratio of a leaf's downlink to its uplink capacity: from 1 to 1024, or as in 3:1");
  return ratio;
}

Draft build_shape(const yaml::Node& keys, const std::function<Draft()>& shape) {
  try {
    return shape();
  } catch (const InputError& error) {
    refuse_cluster(keys, error.what());
  }
}

std::vector<std::uint32_t> factors_of(const yaml::Node& node) {
  constexpr std::size_t max_factors = 12;
  std::vector<std::uint32_t> factors;
  for (const yaml::Node& item : node.items()) {
    std::string text = detail::to_lower(item.text());
    for (const std::string_view times : {"×", "*"}) {
      for (std::size_t at = 0; (at = text.find(times, at)) != std::string::npos;) {
        text.replace(at, times.size(), times.size() == 1 ? "x" : "x ");
      }
    }
    for (const std::string_view piece : detail::split(text, 'x')) {
      const std::uint64_t factor = item.blame([&] { return detail::parse_count(piece); });
      if (factor == 0 || factor > max_hosts) {
        item.fail(fmt::format("{} is not from 1 to the limit of {}", factor, max_hosts));
      }
      factors.push_back(static_cast<std::uint32_t>(factor));
    }
  }
  if (factors.empty() || factors.size() > max_factors) {
    node.fail(fmt::format("give from 1 to {} numbers, as in 8x8x4", max_factors));
  }
  return factors;
}

}  // namespace tutti::topology

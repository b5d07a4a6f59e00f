#include "sim/formats/importers/adapter_names.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "algorithms/base/text.hpp"
#include "sim/formats/importers/source.hpp"

namespace tutti::topology::infiniband {
namespace {

// A DGX has up to 18.
constexpr std::size_t max_plausible_adapters = 32;

// As the drivers and the rdma-ndd daemon name devices: `HCA-1`, `mlx5_0`, `ibp12s0`.
bool is_device_name(std::string_view word) {
  static constexpr auto starts = std::to_array<std::string_view>(
      {"hca", "mlx4_", "mlx5_", "mthca", "qib", "hfi1_", "ibp", "ibs"});
  const std::string lower = detail::to_lower(word);
  return std::ranges::any_of(starts, [&](std::string_view start) {
    return lower.starts_with(start) &&
           lower.find_first_of("-0123456789", start.size()) == start.size();
  });
}

// A product, a default host name or a bare device names no host, even if only one adapter has it.
bool names_no_host(std::string_view description) {
  static constexpr auto products = std::to_array<std::string_view>(
      {"connectx", "mellanox technologies", "infinihost", "bluefield"});
  static constexpr auto generic =
      std::to_array<std::string_view>({"localhost", "(none)", "unknown", "ubuntu", "debian",
                                       "mellanox", "nvidia", "qlogic", "intel"});
  const std::string lower = detail::to_lower(description);
  const std::string_view word = first_word(lower);
  return std::ranges::count(generic, word.substr(0, word.find('.'))) > 0 ||
         (word == lower && is_device_name(word)) ||
         std::ranges::any_of(products, [&](std::string_view product) {
           return lower.find(product) != std::string::npos;
         });
}

// `Rack_1_node7` for `Rack 1 node7 HCA-1`, and `node7` for `node7 adapter2`.
std::string words_before_device(std::string_view description) {
  const std::vector<std::string_view> words = words_of(description);
  const auto device = words.size() == 2
                          ? words.begin() + 1
                          : std::find_if(words.begin() + 1, words.end(), is_device_name);
  return detail::joined({words.begin(), device}, "_");
}

}  // namespace

std::vector<std::string> host_names_in(std::span<const std::string_view> descriptions) {
  std::map<std::string, std::vector<std::size_t>> adapters_by_host;
  for (std::size_t i = 0; i < descriptions.size(); ++i) {
    if (!descriptions[i].empty() && !names_no_host(descriptions[i]))
      adapters_by_host[words_before_device(descriptions[i])].push_back(i);
  }
  std::map<std::string_view, std::size_t> hosts_by_first_word;
  for (const auto& [host, adapters] : adapters_by_host)
    ++hosts_by_first_word[first_word(descriptions[adapters.front()])];

  std::vector<std::string> names(descriptions.size());
  for (const auto& [host, adapters] : adapters_by_host) {
    // No host has two devices of one name.
    std::set<std::string_view> distinct;
    for (const std::size_t i : adapters) distinct.insert(descriptions[i]);
    if (distinct.size() < adapters.size() || adapters.size() > max_plausible_adapters) continue;
    const std::string_view first = first_word(descriptions[adapters.front()]);
    for (const std::size_t i : adapters) names[i] = hosts_by_first_word[first] == 1 ? first : host;
  }
  return names;
}

}  // namespace tutti::topology::infiniband

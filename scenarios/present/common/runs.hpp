#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

namespace tutti::scenarios {

/// Cuts `items` wherever the member `key` changes.
template <class Item, class Key>
std::vector<std::span<const Item>> runs_of(const std::vector<Item>& items, Key Item::* key) {
  std::vector<std::span<const Item>> runs;
  for (auto first = items.begin(); first != items.end();) {
    const auto last = std::find_if(first, items.end(),
                                   [&](const Item& each) { return each.*key != (*first).*key; });
    runs.emplace_back(std::exchange(first, last), last);
  }
  return runs;
}

}  // namespace tutti::scenarios

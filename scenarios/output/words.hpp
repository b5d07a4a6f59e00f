// Pieces of sentences.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tutti::scenarios {

/// `1 rank`, `1,024 ranks`
std::string counted(std::uint64_t count, std::string_view noun);
/// `a, b and c`
std::string listed(const std::vector<std::string>& items);
/// `1.25×`, `12.5×`, `125×`
std::string times(double ratio);
/// `63%`
std::string percent(double fraction);

}  // namespace tutti::scenarios

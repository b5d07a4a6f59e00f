#include "algorithms/base/spelling.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <tutti/error.hpp>
#include <utility>
#include <vector>

#include "algorithms/base/text.hpp"

namespace tutti::detail {
namespace {

constexpr std::size_t max_name_length = 80;
constexpr std::size_t max_listed = 24;

std::string plain(std::string_view name) {
  std::string text = to_lower(trim(name));
  std::ranges::replace(text, '_', '-');
  return text;
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string unknown_name(std::string_view what, std::string_view name,
                         std::span<const std::string_view> known) {
  name = name.substr(0, max_name_length);
  const std::string wanted = plain(name);
  std::string_view nearest;
  std::size_t least = std::max<std::size_t>(2, wanted.size() / 2) + 1;
  for (const std::string_view candidate : known) {
    const std::string spelled = plain(candidate);
    const bool shortened = wanted.size() >= 3 && spelled.starts_with(wanted);
    const std::size_t distance = shortened ? 1 : edit_distance(wanted, spelled);
    if (distance < least) {
      least = distance;
      nearest = candidate;
    }
  }
  std::string text = fmt::format("unknown {} '{}'", what, name);
  if (!nearest.empty()) text += fmt::format("; did you mean '{}'?", nearest);
  if (!known.empty() && known.size() <= max_listed) {
    text += fmt::format(" (known: {})", fmt::join(known, ", "));
  }
  return text;
}

std::size_t index_of_name(std::string_view what, std::string_view name,
                          std::span<const std::string_view> known) {
  const auto found = std::ranges::find(known, plain(name), plain);
  if (found == known.end()) throw InputError(unknown_name(what, name, known));
  return static_cast<std::size_t>(found - known.begin());
}

}  // namespace tutti::detail

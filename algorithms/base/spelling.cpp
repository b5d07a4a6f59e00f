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

// Letters that are added, dropped, replaced, or swapped with the next.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> two_back(b.size() + 1);
  std::vector<std::size_t> last = two_back;
  std::vector<std::size_t> row = two_back;
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    std::swap(two_back, last);
    std::swap(last, row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] =
          std::min({last[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1), last[j] + 1, row[j - 1] + 1});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        row[j] = std::min(row[j], two_back[j - 2] + 1);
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
  // A far guess misleads more than it helps: one letter in three may differ, and three at most.
  const std::size_t letters =
      wanted.size() - std::min(wanted.find_first_not_of('-'), wanted.size());
  std::size_t least = std::min<std::size_t>(letters / 3, 3) + 1;
  for (const std::string_view candidate : known) {
    const std::string spelled = plain(candidate);
    const bool shortened = letters >= 3 && spelled.starts_with(wanted);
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

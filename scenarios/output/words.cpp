#include "scenarios/output/words.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "real/launch/hosts.hpp"
#include "scenarios/output/row.hpp"

namespace tutti::scenarios {

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", to_text(count), noun, count == 1 ? "" : "s");
}

std::string listed(const std::vector<std::string>& items) {
  std::string text;
  for (const std::string& item : items) {
    if (&item != items.data()) text += &item == &items.back() ? " and " : ", ";
    text += item;
  }
  return text;
}

std::string times(double ratio) {
  if (!std::isfinite(ratio)) return "-";
  if (ratio < 9.995) return fmt::format("{:.2f}×", ratio);
  return fmt::format("{:.{}f}×", ratio, ratio < 99.95 ? 1 : 0);
}

std::string percent(double fraction) { return fmt::format("{:.0f}%", 100 * fraction); }

std::string as_shell_word(const std::string& word) {
  const bool plain = word.find_first_of(" \t\n'\"\\$`&|;<>()*?[]{}#~!") == std::string::npos;
  return plain ? word : launch::quoted_for_shell(word);
}

void add_once(std::vector<std::string>& list, std::string_view item) {
  if (std::ranges::find(list, item) == list.end()) list.emplace_back(item);
}

}  // namespace tutti::scenarios

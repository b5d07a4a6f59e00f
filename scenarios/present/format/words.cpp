#include "scenarios/present/format/words.hpp"

#include <fmt/core.h>

#include <cmath>

#include "algorithms/base/text.hpp"
#include "real/launch/hosts.hpp"

namespace tutti::scenarios {

std::string ratio_text(double ratio) {
  if (!std::isfinite(ratio)) return "-";
  return fmt::format("{:.{}f}", ratio, ratio < 9.995 ? 2 : ratio < 99.95 ? 1 : 0);
}

std::string times(double ratio) { return ratio_text(ratio) + (std::isfinite(ratio) ? "×" : ""); }

std::string range_text(Bytes first, Bytes last) {
  return first == last ? to_string(first) : to_string(first) + " to " + to_string(last);
}

std::string at_sizes(Bytes first, Bytes last) {
  return (first == last ? "at " : "from ") + range_text(first, last);
}

std::string percent(double fraction) { return fmt::format("{:.0f}%", 100 * fraction); }

std::string cost_text(double cost) {
  if (cost < 1000 || cost > 1e18) return fmt::format("{:.5g}", cost);
  return detail::with_commas(static_cast<std::uint64_t>(std::round(cost)));
}

std::string error_text(double fraction) { return fmt::format("±{:.1f}%", 100 * fraction); }

// The figures are those of docs/accuracy.md.
std::string sampling_error_note(double largest) {
  return fmt::format(
      "The sampling error is up to about {}; --exact removes it. The model has its own error too: "
      "uncalibrated, a median of 6 to 42% on real clusters.",
      error_text(largest));
}

std::string as_shell_word(const std::string& word) {
  const bool plain = word.find_first_of(" \t\n'\"\\$`&|;<>()*?[]{}#~!") == std::string::npos;
  return plain ? word : launch::quoted_for_shell(word);
}

}  // namespace tutti::scenarios

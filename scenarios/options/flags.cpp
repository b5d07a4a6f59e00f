#include "scenarios/options/flags.hpp"

#include <fmt/core.h>

#include <array>
#include <tutti/error.hpp>

#include "algorithms/support/spelling.hpp"
#include "algorithms/support/text.hpp"

namespace tutti::scenarios {

std::uint64_t parse_count_between(std::string_view text, std::uint64_t least, std::uint64_t most) {
  const std::uint64_t count = detail::parse_count(text);
  if (count < least) throw InputError(fmt::format("{} is below the minimum of {}", count, least));
  if (count > most) throw InputError(fmt::format("{} is above the limit of {}", count, most));
  return count;
}

Flag& Flags::add(std::string name, std::string value, std::string help,
                 std::function<void(const std::string&)> read) {
  return flags_.emplace_back(
      Flag{std::move(name), std::move(value), std::move(help), std::move(read)});
}

Flag& Flags::text(std::string name, std::string value, std::string help, std::string& into) {
  return add(std::move(name), std::move(value), std::move(help), [&into](const std::string& text) {
    if (text.empty()) throw InputError("the value is empty");
    into = text;
  });
}

Flag& Flags::toggle(std::string name, std::string help, bool& into) {
  return add(std::move(name), "", std::move(help), [&into](const std::string& text) {
    static constexpr auto words = std::to_array<std::string_view>({"false", "true", "no", "yes"});
    into = detail::index_of_name("value", text, words) % 2 == 1;
  });
}

}  // namespace tutti::scenarios

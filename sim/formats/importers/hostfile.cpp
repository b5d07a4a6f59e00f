#include "sim/formats/importers/hostfile.hpp"

#include <fmt/core.h>

#include <array>

#include "algorithms/base/spelling.hpp"
#include "algorithms/base/text.hpp"
#include "sim/formats/importers/hostlist.hpp"
#include "sim/model/topology.hpp"

namespace tutti::topology {
namespace {

std::size_t parse_slots(std::string_view text) {
  const std::uint64_t slots = detail::parse_count(text);
  if (slots == 0 || slots > max_ranks) {
    throw InputError(fmt::format("{} slots: give from 1 to the limit of {}", slots, max_ranks));
  }
  return slots;
}

}  // namespace

void read_hostfile(const Source& source, const std::function<void(const HostfileLine&)>& use) {
  static constexpr auto keys =
      std::to_array<std::string_view>({"slots", "cpu", "count", "max_slots"});
  std::size_t names = 0;
  source.for_each_line([&](std::string_view whole) {
    if (is_shell_prompt(whole)) return true;
    const std::string line = tightened(whole.substr(0, whole.find('#')), "=:");
    const std::vector<std::string_view> words = words_of(line);
    if (words.empty()) return true;
    const std::size_t colon = words[0].find(':');
    std::size_t slots =
        colon == std::string_view::npos ? 0 : parse_slots(words[0].substr(colon + 1));
    for (const std::string_view word : std::span{words}.subspan(1)) {
      const std::size_t equals = word.find('=');
      if (equals == std::string_view::npos || equals != word.rfind('=')) {
        throw InputError(fmt::format("'{:.80}': write name, name:4 or name slots=4", whole));
      }
      if (keys[detail::index_of_name("key", word.substr(0, equals), keys)] == "max_slots") continue;
      const std::size_t given = parse_slots(word.substr(equals + 1));
      if (slots != 0 && slots != given) {
        throw InputError(fmt::format("duplicate key 'slots': it is both {} and {}", slots, given));
      }
      slots = given;
    }
    for (std::string& host : expand_hostlist(words[0].substr(0, colon))) {
      use({std::move(host), slots});
      if (++names > max_ranks) {
        throw InputError(fmt::format("the file has more names than the limit of {}", max_ranks));
      }
    }
    return true;
  });
  if (names == 0) source.fail(0, "the hostfile names no host");
}

}  // namespace tutti::topology

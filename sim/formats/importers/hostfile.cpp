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

// `node:4`, `[::1]:4`, or an IPv6 address alone.
HostfileLine split_slots(std::string_view word) {
  const std::size_t close = word.find(']');
  const bool bracketed =
      word.starts_with('[') && close != std::string_view::npos && word.find(':') < close;
  if (!bracketed && std::ranges::count(word, ':') > 1) return {std::string{word}};
  const std::size_t colon = word.find(':', bracketed ? close : 0);
  return {std::string{bracketed ? word.substr(1, close - 1) : word.substr(0, colon)},
          colon == std::string_view::npos ? 0 : parse_slots(word.substr(colon + 1))};
}

HostfileLine parse_hostfile_line(std::span<const std::string_view> words,
                                 std::vector<std::string>& unused) {
  // From `user` on, they are for Open MPI's and MPICH's own launchers.
  static constexpr auto keys =
      std::to_array<std::string_view>({"slots", "cpu", "count", "max_slots", "user", "username",
                                       "user_name", "port", "binding", "ifhn"});
  constexpr std::size_t max_slots_key = 3;
  HostfileLine line = split_slots(words[0]);
  std::size_t max_slots = 0;
  for (const std::string_view word : words.subspan(1)) {
    const std::size_t equals = word.find('=');
    if (equals == std::string_view::npos || equals != word.rfind('=')) {
      throw InputError(fmt::format("'{:.80}': write name, name:4 or name slots=4",
                                   detail::joined({words.begin(), words.end()}, " ")));
    }
    const std::size_t key = detail::index_of_name("key", word.substr(0, equals), keys);
    if (key > max_slots_key) {
      detail::add_once(unused, keys[key]);
      continue;
    }
    std::size_t& slots = key == max_slots_key ? max_slots : line.slots;
    const std::size_t given = parse_slots(word.substr(equals + 1));
    if (slots != 0 && slots != given) {
      throw InputError(fmt::format("duplicate key 'slots': it is both {} and {}", slots, given));
    }
    slots = given;
  }
  if (line.slots == 0) line.slots = max_slots;
  return line;
}

}  // namespace

std::vector<std::string> read_hostfile(const Source& source,
                                       const std::function<void(const HostfileLine&)>& use) {
  std::size_t names = 0;
  std::vector<std::string> unused;
  source.for_each_line([&](std::string_view whole) {
    if (is_shell_prompt(whole)) return true;
    const std::string_view written = whole.substr(0, whole.find('#'));
    const std::string tight =
        tightened(written, written.find("::") == std::string_view::npos ? "=:" : "=");
    const std::vector<std::string_view> words = words_of(tight);
    if (words.empty()) return true;
    const HostfileLine line = parse_hostfile_line(words, unused);
    for (std::string& host : expand_hostlist(line.host)) {
      use({std::move(host), line.slots});
      if (++names > max_ranks) {
        throw InputError(fmt::format("the file has more names than the limit of {}", max_ranks));
      }
    }
    return true;
  });
  if (names == 0) source.fail(0, "the hostfile names no host");
  if (unused.empty()) return {};
  return {
      fmt::format("{}: these keys are not used: {}. To log in as another user, write user@host; "
                  "--rsh takes ssh's other options.",
                  source.path.string(), detail::joined(unused))};
}

}  // namespace tutti::topology

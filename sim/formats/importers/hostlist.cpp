#include "sim/formats/importers/hostlist.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tutti/error.hpp>

#include "algorithms/base/text.hpp"
#include "sim/model/topology.hpp"

namespace tutti::topology {
namespace {

[[noreturn]] void refuse(std::string_view list, std::string_view why) {
  throw InputError(fmt::format("the list '{:.80}' {}", list, why));
}

[[noreturn]] void refuse_range(std::string_view list, std::string_view range) {
  refuse(list, fmt::format("has the bad range '{:.40}'", range));
}

void check_count(std::string_view list, std::uint64_t count) {
  if (count > max_hosts)
    refuse(list, fmt::format("has more names than the limit of {}", max_hosts));
}

void check_length(std::string_view list, std::size_t length) {
  if (length > max_name_length) {
    refuse(list, fmt::format("has a name longer than the limit of {} bytes", max_name_length));
  }
}

// `01-03,7` gives 01, 02, 03 and 7.
std::vector<std::string> numbers_of(std::string_view list, std::string_view ranges) {
  std::vector<std::string> numbers;
  for (const std::string_view range : detail::split(ranges, ',')) {
    const std::size_t dash = range.find('-');
    if (dash != range.rfind('-')) refuse_range(list, range);
    const std::string_view start = detail::trim(range.substr(0, dash));
    const std::uint64_t first = detail::parse_count(start);
    const std::uint64_t last =
        dash == std::string_view::npos ? first : detail::parse_count(range.substr(dash + 1));
    if (last < first) refuse_range(list, range);
    check_count(list, last - first);
    check_count(list, numbers.size() + (last - first) + 1);
    check_length(list, start.size());
    for (std::uint64_t i = 0; i <= last - first; ++i) {
      numbers.push_back(fmt::format("{:0{}}", first + i, start.size()));
    }
  }
  return numbers;
}

std::vector<std::string> expand(std::string_view list, std::string_view separators) {
  check_count(list, std::ranges::count(list, ','));
  std::vector<std::string> names;
  std::vector<std::string> stems{""};
  std::string text;  // since the last bracket
  for (std::size_t i = 0; i <= list.size(); ++i) {
    if (i == list.size() || separators.find(list[i]) != std::string_view::npos) {
      check_length(list, stems.back().size() + text.size());
      for (const std::string& stem : stems) {
        std::string name{detail::trim(stem + text)};
        if (!name.empty()) names.push_back(std::move(name));
      }
      check_count(list, names.size());
      stems = {""};
      text.clear();
    } else if (list[i] == '[') {
      const std::size_t close = list.find(']', i);
      if (close == std::string_view::npos) refuse(list, "lacks a closing ]");
      const std::vector<std::string> numbers = numbers_of(list, list.substr(i + 1, close - i - 1));
      check_count(list, names.size() + stems.size() * numbers.size());
      check_length(list, stems.back().size() + text.size() + numbers.back().size());
      std::vector<std::string> longer;
      for (const std::string& stem : stems) {
        for (const std::string& number : numbers) longer.push_back(stem + text + number);
      }
      stems = std::move(longer);
      text.clear();
      i = close;
    } else if (list[i] == ']') {
      refuse(list, "has a ] that closes nothing");
    } else {
      if (list[i] == '\\' && i + 1 < list.size()) ++i;
      text += list[i];
    }
  }
  if (names.empty()) refuse(list, "is empty");
  return names;
}

/// A name's text up to the number at its end, and that number's digits.
std::pair<std::string_view, std::string_view> stem_and_number(std::string_view name) {
  constexpr std::size_t max_digits = 9;
  const std::size_t start = name.find_last_not_of("0123456789") + 1;
  if (name.size() - start > max_digits) return {name, {}};
  return {name.substr(0, start), name.substr(start)};
}

}  // namespace

std::vector<std::string> expand_hostlist(std::string_view list) { return expand(list, ", \t\n"); }

std::vector<std::string> expand_comma_list(std::string_view list) { return expand(list, ","); }

std::string compress_hostlist(const std::vector<std::string>& names) {
  std::vector<std::string> items;
  for (std::size_t i = 0; i < names.size();) {
    const std::string_view stem = stem_and_number(names[i]).first;
    const auto number_at = [&](std::size_t at) {
      const auto [own_stem, number] =
          stem_and_number(at < names.size() ? std::string_view{names[at]} : "");
      return std::string{own_stem == stem ? number : ""};
    };
    const std::size_t first = i;
    std::vector<std::string> ranges;
    for (; !number_at(i).empty(); ++i) {
      const std::string low = number_at(i);
      while (number_at(i + 1) == fmt::format("{:0{}}", std::stoul(number_at(i)) + 1, low.size()))
        ++i;
      ranges.push_back(number_at(i) == low ? low : low + "-" + number_at(i));
    }
    i = std::max(i, first + 1);
    items.push_back(i == first + 1 ? escape_for_hostlist(names[first])
                                   : fmt::format("{}[{}]", escape_for_hostlist(stem),
                                                 detail::joined(ranges, ",")));
  }
  return detail::joined(items, ",");
}

std::string escape_for_hostlist(std::string_view name) {
  std::string list;
  for (const char c : name) {
    if (c == '[' || c == ']' || c == ',' || c == ' ' || c == '\t' || c == '\\') list += '\\';
    list += c;
  }
  return list;
}

}  // namespace tutti::topology

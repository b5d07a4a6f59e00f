// Both grammars of ibnetdiscover: records, and a line per port (-p). Other lines are noise.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <map>

#include "algorithms/base/text.hpp"
#include "sim/formats/importers/infiniband.hpp"

namespace tutti::topology::infiniband {

std::optional<std::uint64_t> leading_number(std::string_view text, int base) {
  text = detail::trim(text);
  if (base == 16 && (text.starts_with("0x") || text.starts_with("0X"))) text.remove_prefix(2);
  std::uint64_t number = 0;
  if (std::from_chars(text.begin(), text.end(), number, base).ec != std::errc{})
    return std::nullopt;
  return number;
}

namespace {

constexpr std::size_t max_devices = max_hosts;  // a subnet has 49,151 addresses

// `4xQDR` as a data rate; 0 if the speed is not known.
Bandwidth rate_of(std::string_view text) {
  static constexpr auto gigabits_of_4x =
      std::to_array<std::pair<std::string_view, double>>({{"sdr", 8},
                                                          {"ddr", 16},
                                                          {"qdr", 32},
                                                          {"fdr10", 40},
                                                          {"fdr", 54.5},
                                                          {"edr", 100},
                                                          {"hdr", 200},
                                                          {"ndr", 400},
                                                          {"xdr", 800}});
  const std::string lower = detail::to_lower(text);
  const std::optional<std::uint64_t> lanes = leading_number(lower, 10);
  for (const auto& [name, gigabits] : gigabits_of_4x) {
    if (lanes && lower == fmt::format("{}x{}", *lanes, name)) {
      return {gigabits * 1e9 / 8 * static_cast<double>(*lanes) / 4};
    }
  }
  return {};
}

std::uint64_t number_or_fail(std::string_view text, int base, std::string_view what) {
  const std::optional<std::uint64_t> number = leading_number(text, base);
  if (!number) throw InputError(fmt::format("expected {}, not '{:.40}'", what, text));
  return *number;
}

std::uint32_t small_number(std::string_view text, std::string_view what) {
  return static_cast<std::uint32_t>(number_or_fail(text, 10, what));
}

bool is_record(std::string_view line) {
  const std::string word = detail::to_lower(first_word(line).substr(0, 8));
  return (word == "switch" || word == "ca" || word == "hca" || word == "rt") &&
         leading_number(line.substr(word.size()), 10) && line.find('"') < line.find('\'');
}

bool is_port_line(std::string_view line) {
  const std::string word = detail::to_lower(first_word(line).substr(0, 8));
  return (word == "sw" || word == "ca" || word == "rt") && !is_record(line) &&
         leading_number(line.substr(word.size()), 10) && line.find("0x") != std::string_view::npos;
}

class Parser {
 public:
  Fabric read(const Source& source) {
    std::string spaced;
    source.for_each_line([&](std::string_view written) {
      spaced = written;
      std::ranges::replace(spaced, '\t', ' ');
      const std::string_view line = spaced;
      if (is_record(line)) {
        read_record(line);
      } else if (is_port_line(line)) {
        read_port_line(line);
      } else if (current_ && line[0] == '[' && leading_number(line.substr(1), 10)) {
        read_record_port(line);
      }
      return true;
    });
    return std::move(fabric_);
  }

 private:
  // `kind` is the first letter of `Switch`, `Hca` or `Ca`, or `Router`.
  std::size_t device(char kind, std::uint64_t guid, std::string_view description) {
    const bool is_switch = kind == 'S' || kind == 's';
    const auto [found, fresh] = devices_.try_emplace({is_switch, guid}, fabric_.devices.size());
    if (fresh)
      fabric_.devices.push_back(
          {.is_switch = is_switch, .guid = guid, .is_router = kind == 'R' || kind == 'r'});
    if (fabric_.devices.size() > max_devices) {
      throw InputError(fmt::format("the dump has more nodes than the limit of {}", max_devices));
    }
    std::string& known = fabric_.devices[found->second].description;
    if (known.empty()) known = detail::trim(description.substr(0, 255));
    return found->second;
  }

  // `"S-0008f10500200b50"[15]  # "description" lid 16 4xQDR`; leaves what follows the first name.
  std::size_t take_device(std::string_view& line) {
    const std::size_t open = line.find('"');
    const std::size_t close =
        open == std::string_view::npos ? std::string_view::npos : line.find('"', open + 1);
    if (close == std::string_view::npos || close < open + 4 || line[open + 2] != '-') {
      throw InputError("expected a node such as \"S-0008f10500200b50\"; is the line cut short?");
    }
    const char kind = line[open + 1];
    const std::uint64_t guid = number_or_fail(line.substr(open + 3), 16, "a GUID");
    line.remove_prefix(close + 1);
    const std::size_t first = line.find('"');
    const std::size_t last = line.rfind('"');
    return device(kind, guid, first < last ? line.substr(first + 1, last - first - 1) : "");
  }

  void read_record(std::string_view line) {
    current_ = take_device(line);
    fabric_.devices[*current_].listed = true;
  }

  void read_record_port(std::string_view line) {
    End near{*current_, small_number(line.substr(1), "a port")};
    End far{take_device(line)};
    if (!line.starts_with('[')) throw InputError("expected the far port, as in [15]");
    far.port = small_number(line.substr(1), "a port");
    const auto lid_in = [](std::string_view text) {
      const std::size_t at = detail::to_lower(text).find("lid ");
      return static_cast<std::uint32_t>(
          at == std::string_view::npos ? 0 : leading_number(text.substr(at + 4), 10).value_or(0));
    };
    const std::string_view tail = line.substr(line.rfind('"') + 1);
    near.lid = lid_in(line.substr(0, line.find('"')));
    far.lid = lid_in(tail);
    Bandwidth rate;
    for (const std::string_view word : words_of(tail)) rate = std::max(rate, rate_of(word));
    connect(near, far, rate);
  }

  // `CA 182 1 0x0011 4x QDR - SW 18 18 0x0006 ( 'node179 HCA-1' - 'QLogic' )`
  void read_port_line(std::string_view line) {
    const std::size_t open = line.find('\'');
    const std::vector<std::string_view> words = words_of(line.substr(0, open));
    const auto dash = static_cast<std::size_t>(std::ranges::find(words, "-") - words.begin());
    if (dash == words.size()) return;  // nothing is plugged in
    const std::size_t middle = line.find("' - '");
    if (dash < 6 || words.size() < dash + 5 || middle == std::string_view::npos || middle == open) {
      throw InputError("expected both ends of a cable; is the line cut short?");
    }
    const auto end_at = [&](std::size_t i, std::string_view description) {
      return End{device(words[i][0], number_or_fail(words[i + 3], 16, "a GUID"), description),
                 small_number(words[i + 2], "a port"), small_number(words[i + 1], "a LID")};
    };
    const std::string_view rest = line.substr(middle + 5);
    const End near = end_at(0, line.substr(open + 1, middle - open - 1));
    const End far = end_at(dash + 1, rest.substr(0, rest.rfind('\'')));
    fabric_.devices[near.device].listed = true;
    connect(near, far, rate_of(fmt::format("{}{}", words[4], words[5])));
  }

  // Each cable is listed from both ends.
  void connect(End near, End far, Bandwidth rate) {
    const auto key = [](End end) { return std::uint64_t{end.device} << 32U | end.port; };
    const std::size_t fresh = fabric_.wires.size();
    const std::size_t here = wire_at_.try_emplace(key(near), fresh).first->second;
    const std::size_t there = wire_at_.try_emplace(key(far), fresh).first->second;
    if (here != there) {
      throw InputError(fmt::format(
          "port {} is cabled to port {}, but an earlier line says otherwise", near.port, far.port));
    }
    if (here == fresh) fabric_.wires.push_back({{near, far}, rate});
    check_size(0, 0, static_cast<double>(fabric_.wires.size()));
    for (End& end : fabric_.wires[here].ends) {
      if (end.lid == 0) end.lid = key(end) == key(near) ? near.lid : far.lid;
    }
  }

  Fabric fabric_;
  std::map<std::pair<bool, std::uint64_t>, std::size_t> devices_;
  std::unordered_map<std::uint64_t, std::size_t> wire_at_;
  std::optional<std::size_t> current_;
};

}  // namespace

bool is_dump_line(std::string_view line) { return is_record(line) || is_port_line(line); }

Fabric parse_dump(const Source& source) { return Parser{}.read(source); }

}  // namespace tutti::topology::infiniband

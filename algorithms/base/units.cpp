#include <fmt/core.h>

#include <array>
#include <charconv>
#include <cmath>
#include <optional>
#include <span>
#include <tutti/error.hpp>
#include <tutti/units.hpp>

#include "algorithms/base/text.hpp"

namespace tutti {
namespace {

struct Quantity {
  double number = 0;
  std::string unit;  // without blanks
};

[[noreturn]] void refuse(std::string_view text, std::string_view why) {
  throw InputError(fmt::format("'{:.80}' {}", detail::trim(text), why));
}

Quantity read_quantity(std::string_view text, std::string_view example) {
  constexpr std::size_t max_length = 1000;
  std::string_view rest = detail::trim(text);
  if (rest.size() > max_length)
    refuse(text, fmt::format("is longer than the limit of {} bytes", max_length));
  Quantity quantity;
  const auto [end, error] =
      std::from_chars(rest.data(), rest.data() + rest.size(), quantity.number);
  if (error != std::errc{} || !std::isfinite(quantity.number)) {
    refuse(text, fmt::format("does not start with a number; write, for example, {}", example));
  }
  if (quantity.number < 0) refuse(text, "is negative");
  rest.remove_prefix(static_cast<std::size_t>(end - rest.data()));
  if (rest.starts_with(',')) {
    refuse(text,
           "has a comma, which could be a decimal mark or separate thousands; write a "
           "decimal point, and no separator");
  }
  quantity.unit = rest;
  for (const std::string_view blank : {" ", "\t", "\u00a0", "\u202f"}) {
    for (std::size_t at = 0; (at = quantity.unit.find(blank)) != std::string::npos;) {
      quantity.unit.erase(at, blank.size());
    }
  }
  return quantity;
}

bool take_suffix(std::string& text, std::string_view lower_suffix) {
  if (!detail::to_lower(text).ends_with(lower_suffix)) return false;
  text.resize(text.size() - lower_suffix.size());
  return true;
}

// What "", "k", "Mi", ... multiply by. A bare letter is a power of `base`.
std::optional<double> prefix_factor(std::string prefix, double base) {
  if (prefix.empty()) return 1;
  if (take_suffix(prefix, "i")) base = 1024;
  const std::size_t power = std::string_view{"kmgtp"}.find(detail::to_lower(prefix));
  if (prefix.size() != 1 || power == std::string_view::npos) return std::nullopt;
  return std::pow(base, static_cast<double>(power + 1));
}

std::string scaled(double value, double step, std::span<const std::string_view> units) {
  std::size_t unit = 0;
  for (; unit + 1 < units.size() && std::abs(value) >= step - 0.5; ++unit) value /= step;
  if (std::abs(value) >= 999.5) return fmt::format("{:.0f} {}", value, units[unit]);
  return fmt::format("{:.3g} {}", value, units[unit]);
}

}  // namespace

Bytes parse_bytes(std::string_view text) {
  auto [number, unit] = read_quantity(text, "64KiB");
  if (unit.size() > 1 && unit.back() == 'b' && unit != detail::to_lower(unit)) {
    refuse(text, "could mean bits or bytes; write a size in bytes, as in 1MB or 1MiB");
  }
  const bool named =
      take_suffix(unit, "bytes") || take_suffix(unit, "byte") || take_suffix(unit, "b");
  const std::optional<double> factor = prefix_factor(unit, named ? 1000 : 1024);
  if (!factor) refuse(text, "is not a size; write, for example, 8B, 64KiB or 1MB");
  const double bytes = number * *factor;
  if (bytes >= 0x1p60) refuse(text, "is too large: a size is below 1024 PiB");
  if (*factor == 1 && bytes != std::floor(bytes)) refuse(text, "is not a whole number of bytes");
  return {static_cast<std::uint64_t>(std::llround(bytes))};
}

Seconds parse_seconds(std::string_view text) {
  static constexpr auto units =
      std::to_array<std::pair<std::string_view, double>>({{"ps", 1e12},
                                                          {"ns", 1e9},
                                                          {"nsec", 1e9},
                                                          {"us", 1e6},
                                                          {"usec", 1e6},
                                                          {"\u00b5s", 1e6},
                                                          {"\u03bcs", 1e6},
                                                          {"ms", 1e3},
                                                          {"msec", 1e3},
                                                          {"s", 1},
                                                          {"sec", 1},
                                                          {"seconds", 1},
                                                          {"min", 1.0 / 60},
                                                          {"h", 1.0 / 3600}});
  const auto [number, unit] = read_quantity(text, "1us");
  if (unit.empty()) refuse(text, "has no unit; add ns, us, ms or s");
  for (const auto& [name, per_second] : units) {
    if (detail::to_lower(unit) == name) return {number / per_second};
  }
  refuse(text, "is not a time; use ns, us, ms, s or min");
}

double detail::parse_flops(std::string_view text) {
  auto [number, unit] = read_quantity(text, "500TFLOPS");
  const bool named =
      take_suffix(unit, "flops") || take_suffix(unit, "flop/s") || take_suffix(unit, "flops/s");
  const std::optional<double> factor = prefix_factor(unit, 1000);
  if (!named || !factor) refuse(text, "is not a rate of operations; write, for example, 500TFLOPS");
  return number * *factor;
}

Bandwidth parse_bandwidth(std::string_view text) {
  constexpr std::string_view advice = "write, for example, 100Gb/s for bits or 12.5GB/s for bytes";
  auto [number, unit] = read_quantity(text, "100Gbps");
  if (unit.empty()) refuse(text, fmt::format("has no unit; {}", advice));
  // In `gb/s` or `GBPS` all letters have one case, which cannot tell bits from bytes.
  const bool caseless =
      (unit == detail::to_lower(unit) && !unit.starts_with('k') && !unit.starts_with('b')) ||
      unit.ends_with('S');
  const bool per_second =
      take_suffix(unit, "/sec") || take_suffix(unit, "/s") || take_suffix(unit, "ps");
  double bits = 0;
  if (take_suffix(unit, "bits") || take_suffix(unit, "bit")) {
    bits = 1;
  } else if (take_suffix(unit, "bytes") || take_suffix(unit, "byte")) {
    bits = 8;
  } else if (per_second && (unit.ends_with('b') || unit.ends_with('B'))) {
    if (!caseless) bits = unit.back() == 'b' ? 1 : 8;
    unit.pop_back();
  }
  const std::optional<double> factor = prefix_factor(unit, 1000);
  if (!factor) refuse(text, fmt::format("is not a bandwidth; {}", advice));
  if (bits == 0) refuse(text, fmt::format("could mean bits or bytes; {}", advice));
  const double rate = number * *factor * bits / 8;
  if (rate <= 0 || !std::isfinite(rate)) refuse(text, "is not a bandwidth above zero");
  return {rate};
}

std::string to_string(Bytes size) {
  static constexpr auto units =
      std::to_array<std::string_view>({"B", "KiB", "MiB", "GiB", "TiB", "PiB"});
  return scaled(static_cast<double>(size.value), 1024, units);
}

std::string to_string(Seconds time) {
  static constexpr auto units = std::to_array<std::string_view>({"ns", "µs", "ms", "s"});
  return time.value == 0 ? "0 s" : scaled(time.value * 1e9, 1000, units);
}

std::string to_string(Bandwidth rate) {
  static constexpr auto units =
      std::to_array<std::string_view>({"B/s", "kB/s", "MB/s", "GB/s", "TB/s", "PB/s"});
  return scaled(rate.value, 1000, units);
}

std::string to_string_in_bits(Bandwidth rate) {
  static constexpr auto units =
      std::to_array<std::string_view>({"b/s", "kb/s", "Mb/s", "Gb/s", "Tb/s", "Pb/s"});
  return scaled(rate.value * 8, 1000, units);
}

}  // namespace tutti

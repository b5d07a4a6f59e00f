// Spreads simulations over the cores, shows how far they are, and stops them on request.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "scenarios/options/flags.hpp"

namespace tutti::selection {
class Tuning;
}

namespace tutti::scenarios {

/// A little more than a ring allreduce on 1,024 ranks sends.
inline constexpr std::uint64_t default_max_messages = 2'500'000;

struct Runner {
  unsigned jobs = 0;
  std::uint64_t max_messages = default_max_messages;
  bool shows_progress = false;
  std::function<bool()> stop{};
  /// What `auto` follows. Null stands for the file that TUTTI_TUNING names, if any.
  std::shared_ptr<const selection::Tuning> tuning{};

  /// --jobs, --max-messages
  void declare(Flags& flags);
  /// --tuning
  void declare_tuning(Flags& flags);

  bool stopped() const { return stop && stop(); }

  /// As sim::run_in_workers, with a piece of work for each weight: its share of the whole.
  void run(std::string_view title, const std::vector<double>& weights,
           const std::function<std::string(std::size_t)>& work,
           const std::function<void(std::size_t, std::string)>& done) const;
};

/// A worker's result travels as bytes.
template <class T>
  requires std::is_trivially_copyable_v<T>
std::string pack(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

/// Takes at most `count` values off the front of `bytes`.
template <class T>
  requires std::is_trivially_copyable_v<T>
std::vector<T> unpack(std::string_view& bytes, std::size_t count = SIZE_MAX) {
  std::vector<T> values(std::min(count, bytes.size() / sizeof(T)));
  bytes.remove_prefix(
      bytes.copy(reinterpret_cast<char*>(values.data()), values.size() * sizeof(T)));
  return values;
}

}  // namespace tutti::scenarios

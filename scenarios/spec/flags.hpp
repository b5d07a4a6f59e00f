// Named settings with the functions that read them. The command line and scenario files both fill
// them, so `--ranks-per-host 4` and `ranks_per_host: 4` cannot drift apart.
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <limits>
#include <string>
#include <vector>

#include "algorithms/base/yaml/node.hpp"

namespace tutti::scenarios {

struct Flag {
  /// `--sizes`, `-n,--ranks`, or in capitals for an argument without a flag: `COLLECTIVE`.
  std::string name;
  std::string value;  ///< what help calls the value; empty for a switch
  std::string help;
  /// A flag's value is a scalar, and a switch gets `true`. Throws InputError with the value's
  /// place.
  std::function<void(const yaml::Node&)> read;
  bool required = false;
  bool repeatable = false;

  /// Its name in a file: `ranks_per_host`.
  std::string key() const { return yaml::plain_key(name.substr(2)); }
};

using Items = std::vector<std::string_view>;

/// Throws InputError unless `text` is a whole number from `least` to `most`.
std::uint64_t parse_count_between(std::string_view text, std::uint64_t least, std::uint64_t most);

/// The items of a list, or the pieces between a scalar's commas. They point into `value`.
Items items_of(const yaml::Node& value);

/// What a flag refers to must outlive the reading. A returned Flag& is valid until the next `add`.
class Flags {
 public:
  Flag& add(Flag flag) { return flags_.emplace_back(std::move(flag)); }
  /// For one value, and for a list. An InputError from `read` gets the value's place.
  Flag& single(std::string name, std::string value, std::string help,
               std::function<void(const std::string&)> read);
  Flag& list(std::string name, std::string help, std::function<void(const Items&)> read);

  Flag& text(std::string name, std::string value, std::string help, std::string& into);
  Flag& toggle(std::string name, std::string help, bool& into);

  template <std::integral T>
  Flag& number(std::string name, std::string help, T& into, std::uint64_t least = 0,
               std::uint64_t most = std::numeric_limits<T>::max()) {
    return single(std::move(name), "N", std::move(help),
                  [&into, least, most](const std::string& text) {
                    into = static_cast<T>(parse_count_between(text, least, most));
                  });
  }

  /// Adds the flags of `group` that are new. Each is refused unless `applies`, so declare the flags
  /// that decide that first.
  void add_where(const Flags& group, const std::function<bool()>& applies,
                 const std::string& subject);

  const std::vector<Flag>& all() const { return flags_; }

  /// Reads each flag whose key `map` has. Throws for keys that are neither a flag's nor in
  /// `others`.
  void read_keys(const yaml::Node& map, std::vector<std::string_view> others = {}) const;

 private:
  std::vector<Flag> flags_;
};

}  // namespace tutti::scenarios

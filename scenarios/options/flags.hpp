// Named settings with the functions that read them. The command line and scenario files both fill
// them, so `--ranks-per-host 4` and `ranks_per_host: 4` cannot drift apart.
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <limits>
#include <string>
#include <vector>

namespace tutti::scenarios {

struct Flag {
  /// `--sizes`, `-n,--ranks`, or in capitals for an argument without a flag: `COLLECTIVE`.
  std::string name;
  std::string value;  ///< what help calls the value; empty for a switch
  std::string help;
  /// Throws InputError, to which the flag's name is added. A switch gets `true` or `false`.
  std::function<void(const std::string&)> read;
  bool required = false;
  bool repeatable = false;
};

/// Throws InputError unless `text` is a whole number from `least` to `most`.
std::uint64_t parse_count_between(std::string_view text, std::uint64_t least, std::uint64_t most);

/// What a flag refers to must outlive the reading. The result is valid until the next is added.
class Flags {
 public:
  Flag& add(std::string name, std::string value, std::string help,
            std::function<void(const std::string&)> read);
  Flag& text(std::string name, std::string value, std::string help, std::string& into);
  Flag& toggle(std::string name, std::string help, bool& into);

  template <std::integral T>
  Flag& number(std::string name, std::string help, T& into, std::uint64_t least = 0,
               std::uint64_t most = std::numeric_limits<T>::max()) {
    return add(std::move(name), "N", std::move(help),
               [&into, least, most](const std::string& text) {
                 into = static_cast<T>(parse_count_between(text, least, most));
               });
  }

  const std::vector<Flag>& all() const { return flags_; }

 private:
  std::vector<Flag> flags_;
};

}  // namespace tutti::scenarios

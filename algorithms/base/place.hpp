// How an InputError gets its place: `demo.yaml:7: bandwidth: '100' has no unit`. Code that finds a
// fault throws only the cause, and each caller that knows more of the place puts that in front.
#pragma once

#include <concepts>
#include <string>
#include <string_view>
#include <tutti/error.hpp>

namespace tutti::detail {

/// `file:7`, or only `file` for line 0, which stands for the whole file.
inline std::string file_line(std::string_view file, std::size_t line) {
  return std::string{file} + (line == 0 ? "" : ":" + std::to_string(line));
}

/// Throws InputError with `place: cause`, or with only the cause if the place is empty.
[[noreturn]] inline void fail_at(std::string_view place, std::string_view cause) {
  throw InputError(std::string{place}.append(place.empty() ? "" : ": ").append(cause));
}

/// Returns `action()`, and puts `place` before the message of an InputError that it throws. `place`
/// is a string, or a function that gives one and is called only after an error.
template <class Place, class Action>
decltype(auto) at_place(const Place& place, const Action& action) {
  try {
    return action();
  } catch (const InputError& error) {
    if constexpr (std::invocable<Place>) {
      fail_at(place(), error.what());
    } else {
      fail_at(place, error.what());
    }
  }
}

}  // namespace tutti::detail

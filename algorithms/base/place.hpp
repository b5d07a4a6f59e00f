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

/// An error whose message is `place: cause`, or only the cause if the place is empty.
inline InputError error_at(std::string_view place, std::string_view cause) {
  return InputError{std::string{place}.append(place.empty() ? "" : ": ").append(cause)};
}

[[noreturn]] inline void fail_at(std::string_view place, std::string_view cause) {
  throw error_at(place, cause);
}

/// Returns `action()`, and puts `place` before the message of an InputError that it throws. The
/// error keeps its type. `place` is a string, or a function that gives one after an error.
template <class Place, class Action>
decltype(auto) at_place(const Place& place, const Action& action) {
  try {
    return action();
  } catch (InputError& error) {
    if constexpr (std::invocable<Place>) {
      error = error_at(place(), error.what());
    } else {
      error = error_at(place, error.what());
    }
    throw;
  }
}

}  // namespace tutti::detail

// Why a connection did not come about, or has ended.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>

namespace tutti::real {

struct Problem {
  enum class Kind : std::uint8_t {
    none,
    closed,   ///< by the other end
    system,   ///< a system call failed with `error`
    altered,  ///< the bytes that came are not those that were sent
    other_program,
    other_version,
    wrong_token,
    other_user,
    unknown_user
  };

  static Problem from_errno(int number) { return {Kind::system, number}; }
  /// For a `recv` that has just returned no bytes, but `result`. None if they may still come.
  static Problem of_receive(ssize_t result);

  explicit operator bool() const { return kind != Kind::none; }
  /// Whether the other end's host has said that the connection is over, or that nobody listens.
  /// A cut network says nothing.
  bool is_hang_up() const;
  std::string text() const;

  Kind kind = Kind::none;
  int error = 0;
};

}  // namespace tutti::real

// How both ends of a connection prove that they know the job's token, without sending it.
//
//   caller  → magic, version, its rank, a random number
//   called  → magic, version, a random number
//   caller  → HMAC("caller", purpose, both greetings)
//   called  → HMAC("called", purpose, both greetings), or zeros to refuse
//
// The caller proves first, so a stranger learns nothing from which to guess the token.
#pragma once

#include <tutti/slice.hpp>

#include "real/net/loop.hpp"

namespace tutti::real {

struct Credentials {
  std::string token;
  /// Whom the caller means to reach, so that a proof is of no use anywhere else.
  std::string purpose;
  /// Anybody can prove an empty token, so the other end must then be this user's, on this host.
  bool same_user_only = false;
};

struct Handshake {
  enum class Result : std::uint8_t {
    proved,
    closed,
    other_program,
    other_version,
    wrong_token,
    other_user,
    unknown_user
  };

  Result result = Result::closed;
  Rank caller = -1;

  explicit operator bool() const { return result == Result::proved; }
  /// Why it failed, said of the other end.
  std::string_view problem() const;
};

using Shaken = std::function<void(Handshake)>;

void shake_as_caller(const StreamPtr& stream, Credentials credentials, Rank rank, Shaken then);
void shake_as_called(const StreamPtr& stream, Credentials credentials, Shaken then);

/// 128 random bits in hexadecimal: a token, or a job's id.
std::string random_token();

}  // namespace tutti::real

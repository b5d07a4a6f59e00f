// How every connection begins. Both ends prove the job's token in a TLS handshake. The caller then
// says who it is and what it wants, and the called end answers with one byte: yes, or why not.
#pragma once

#include <tutti/slice.hpp>

#include "real/net/loop.hpp"

namespace tutti::real {

struct Credentials {
  std::string token;
  /// Whom the caller means to reach, so that a key is of no use anywhere else.
  std::string purpose;
  /// Anybody can prove an empty token, so the other end must then be this user's, on this host.
  bool same_user_only = false;
};

/// Covers the handshake, the rendezvous's messages and the frames between ranks.
inline constexpr std::uint32_t protocol_version = 3;

/// What the caller says of itself. It travels as it lies in memory.
struct Hello {
  enum class Wish : std::uint8_t { rendezvous, encrypted_link, plain_link };

  std::uint32_t version = protocol_version;
  Rank rank = -1;
  std::uint32_t epoch = 0;  ///< of a link: see View
  std::uint16_t rail = 0;   ///< of a link: 0 for the main one, or 1 + its adapter
  Wish wish = Wish::rendezvous;
  std::uint8_t unused = 0;
};

struct Call {
  Address address;
  std::optional<Address> from{};  ///< an address of this host, to choose the adapter
  Seconds limit;
  Credentials credentials;
  Hello hello{};
};

/// Connects and shakes hands, from any thread. The stream is null if there is a problem.
using Called = std::function<void(const StreamPtr&, Problem)>;
void make_call(Loop& loop, const Call& call, Called then);

/// Shakes hands on a connection that was accepted.
void answer_call(const StreamPtr& stream, const Credentials& credentials,
                 std::function<void(Hello, Problem)> then);

/// 128 random bits in hexadecimal: a token, or a job's id.
std::string random_token();

}  // namespace tutti::real

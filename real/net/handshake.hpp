// How every connection begins. Both ends prove the job's token in a TLS handshake. The client then
// sends a Hello, and the server answers with one byte: a Problem::Kind, which is `none` to accept.
#pragma once

#include <tutti/slice.hpp>

#include "real/net/loop.hpp"

namespace tutti::real {

struct Credentials {
  std::string token;
  /// Names the server. It enters the key, so that a key is of no use with any other server.
  std::string purpose;
  /// Anybody can prove an empty token, so the other end must then be this user's, on this host.
  bool same_user_only = false;
};

/// Covers the handshake, the rendezvous's messages and the frames between ranks.
inline constexpr std::uint32_t protocol_version = 3;

/// Who the client is, and what the connection is for. It is sent as raw bytes.
struct Hello {
  enum class Service : std::uint8_t { rendezvous, encrypted_link, plain_link };

  std::uint32_t version = protocol_version;
  Rank rank = -1;
  std::uint32_t epoch = 0;  ///< of a link: see View
  std::uint16_t rail = 0;   ///< of a link: 0 for the main one, or 1 + its adapter
  Service service = Service::rendezvous;
  std::uint8_t unused = 0;
};

struct ConnectionRequest {
  Address address;
  std::optional<Address> from{};  ///< an address of this host, to choose the adapter
  Seconds limit;
  Credentials credentials;
  Hello hello{};
};

/// Connects and makes the handshake, from any thread. `then` runs on the loop's thread, with a null
/// stream if there is a problem.
void open_connection(Loop& loop, const ConnectionRequest& request, Connected then);

/// Makes the server's side of the handshake on a new connection.
void accept_connection(const StreamPtr& stream, const Credentials& credentials,
                       std::function<void(Hello, Problem)> then);

/// 128 random bits in hexadecimal: a token, or a job's id.
std::string random_token();

}  // namespace tutti::real

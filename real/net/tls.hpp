// TLS 1.3 on a socket that never blocks. The two ends share a secret in place of certificates, and
// an ephemeral key exchange keeps recorded traffic private even if the secret is learnt later.
// This is the only file that knows OpenSSL.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "real/net/descriptor.hpp"
#include "real/net/problem.hpp"

struct ssl_st;

namespace tutti::real {

class Tls {
 public:
  /// The most that one record holds, and a bound on what it adds to that.
  static constexpr std::size_t record_size = 16 << 10;
  static constexpr std::size_t record_overhead = 256;
  /// AES-GCM is safe for about 2^24 full records with one key (RFC 8446, section 5.5).
  static constexpr std::uint64_t usual_records_per_key = 1 << 23;

  enum class Role : std::uint8_t { client, server };

  /// Starts OpenSSL, so that its errors are thrown on this thread and not on the loop's. Throws
  /// CommunicationError.
  static void prepare();

  /// The key follows from `token` and `purpose`. The socket must outlive this object.
  Tls(int socket, Role role, std::string_view token, std::string_view purpose,
      std::uint64_t records_per_key = usual_records_per_key);
  Tls(const Tls&) = delete;
  Tls& operator=(const Tls&) = delete;
  ~Tls();

  /// Goes on with the handshake, and returns whether it is over, with or without a problem.
  bool shake();

  /// Decrypts what has arrived into `room`, and returns how many bytes that gave.
  std::size_t read(std::span<std::byte> room);
  /// From now on a read takes all that the socket has, so the socket can serve nothing else.
  void read_ahead();

  /// Encrypts bytes, for `flush` to send.
  void seal(std::span<const std::byte> bytes);
  enum class Flush : std::uint8_t { done, waiting, failed };
  Flush flush();
  /// How many bytes an unfinished flush has given to the socket.
  std::size_t partly_flushed() const { return flushed_; }

  /// Why nothing more can be read.
  Problem problem() const { return problem_; }

 private:
  struct Callbacks;

  void note_failure(bool in_handshake);

  int socket_;
  std::array<unsigned char, 32> key_{};
  std::uint64_t records_per_key_;
  std::uint64_t records_ = 0;  ///< sealed with the present key
  ssl_st* session_ = nullptr;
  bool socket_is_empty_ = false;
  Problem problem_;
  std::vector<char> sealed_;
  std::size_t flushed_ = 0;
};

/// A connection on which both ends have proved the token.
struct ProvedSocket {
  Descriptor socket;
  std::unique_ptr<Tls> tls{};  ///< null if what follows is not encrypted
};

}  // namespace tutti::real

#pragma once

#include "real/net/tls.hpp"
#include "real/tcp/tcp_link.hpp"

namespace tutti::real {

/// A link whose bytes go over TCP in TLS records. Bytes count as written only once all of their
/// records are in the socket, so the link never holds output that its owner has forgotten.
class EncryptedLink final : public TcpLink {
 public:
  EncryptedLink(ProvedSocket proved, Seconds timeout);

  std::size_t write(ByteView head, ByteView body) override;
  std::size_t write_parts(std::span<const ByteView> parts) override;
  pollfd prepare_to_sleep(bool writing, std::size_t bytes_due) override;
  std::size_t unsent() override;
  bool is_encrypted() const override { return true; }

 private:
  ByteView receive(std::span<std::byte> room) override;
  std::size_t seal(std::span<const ByteView> parts);

  std::unique_ptr<Tls> tls_;
  std::size_t sealed_ = 0;  ///< bytes that are encrypted, but do not yet count as written
};

}  // namespace tutti::real

#include "real/tcp/encrypted_link.hpp"

#include <algorithm>

namespace tutti::real {
namespace {

/// What one write encrypts. It stays in the cache, and the other rank decrypts it meanwhile.
constexpr std::size_t bytes_per_write = 8 * Tls::record_size;

}  // namespace

EncryptedLink::EncryptedLink(ProvedSocket proved, Seconds timeout)
    : TcpLink(std::move(proved.socket), timeout), tls_(std::move(proved.tls)) {
  tls_->read_ahead();
}

std::size_t EncryptedLink::write(ByteView head, ByteView body) {
  return write_parts(std::array{head, body});
}

std::size_t EncryptedLink::write_parts(std::span<const ByteView> parts) {
  if (sealed_ == 0) sealed_ = seal(parts);
  return tls_->flush() == Tls::Flush::done ? std::exchange(sealed_, 0) : 0;
}

// Short parts share a record.
std::size_t EncryptedLink::seal(std::span<const ByteView> parts) {
  std::array<std::byte, small_frame> gathered;
  std::size_t held = 0;
  std::size_t total = 0;
  for (ByteView part : parts) {
    part = part.first(std::min(part.size(), bytes_per_write));
    total += part.size();
    if (held + part.size() > gathered.size()) tls_->seal({gathered.data(), std::exchange(held, 0)});
    if (part.size() > gathered.size()) {
      tls_->seal(part);
    } else {
      std::ranges::copy(part, gathered.begin() + held);
      held += part.size();
    }
    if (total >= bytes_per_write) break;
  }
  tls_->seal({gathered.data(), held});
  return total;
}

ByteView EncryptedLink::receive(std::span<std::byte> room) {
  room = at_least_a_frame(room);
  const std::size_t size = tls_->read(room);
  if (size == 0 && ending_.empty() && tls_->problem()) ending_ = tls_->problem().text();
  return room.first(size);
}

// Up to a record of what is due may have left the socket already.
pollfd EncryptedLink::prepare_to_sleep(bool writing, std::size_t bytes_due) {
  const std::size_t buffered = std::min(bytes_due, Tls::record_size + Tls::record_overhead);
  return TcpLink::prepare_to_sleep(writing, bytes_due - buffered);
}

std::size_t EncryptedLink::unsent() {
  const std::size_t bytes = TcpLink::unsent();
  return bytes - std::min(bytes, tls_->partly_flushed());
}

}  // namespace tutti::real

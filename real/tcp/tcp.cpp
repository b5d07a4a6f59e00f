// Links over TCP: one connection for each pair of ranks that talk.
#include <linux/sockios.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <cstring>

#include "real/job/transport.hpp"

namespace tutti::real {
namespace {

/// Up to here, a copy costs less than another system call or a gathering write.
constexpr std::size_t small_frame = 8192 + 64;
/// Waking for each packet of a long frame would take much of a core from the program.
constexpr std::size_t bytes_per_wake_up = 128 << 10;

// A read reports a broken connection, after what had arrived before it broke.
std::size_t taken(ssize_t written) {
  return static_cast<std::size_t>(std::max<ssize_t>(written, 0));
}

class TcpLink final : public Link {
 public:
  TcpLink(Descriptor socket, Seconds timeout) : socket_(std::move(socket)) {
    has_send_queue_ = true;
    // The kernel answers probes for a rank that is merely slow, so only a cut link misses them.
    const int interval = std::clamp(static_cast<int>(timeout.value / 4), 1, 3600);
    set_option(SOL_SOCKET, SO_KEEPALIVE, 1);
    set_option(IPPROTO_TCP, TCP_KEEPIDLE, interval);
    set_option(IPPROTO_TCP, TCP_KEEPINTVL, interval);
    set_option(IPPROTO_TCP, TCP_KEEPCNT, 3);
    set_option(IPPROTO_TCP, TCP_NODELAY, 1);
  }

  std::size_t write(ByteView head, ByteView body) override {
    if (head.size() + body.size() > small_frame) return write_parts(std::array{head, body});
    std::array<std::byte, small_frame> frame;
    std::ranges::copy(body, std::ranges::copy(head, frame.begin()).out);
    return taken(::send(socket_.get(), frame.data(), head.size() + body.size(), send_flags));
  }

  std::size_t write_parts(std::span<const ByteView> parts) override {
    std::array<iovec, max_parts> vectors;
    std::ranges::transform(parts, vectors.begin(), [](ByteView part) {
      return iovec{const_cast<std::byte*>(part.data()), part.size()};
    });
    msghdr message{};
    message.msg_iov = vectors.data();
    message.msg_iovlen = parts.size();
    return taken(::sendmsg(socket_.get(), &message, send_flags));
  }

  pollfd prepare_to_sleep(bool writing, std::size_t bytes_due) override {
    set_low_water_mark(std::clamp<std::size_t>(bytes_due, 1, bytes_per_wake_up));
    // The socket then counts as writable once half of what is unsent has left.
    set_max_unsent(writing ? unsent() : 0);
    return {socket_.get(), static_cast<short>(writing ? POLLIN | POLLOUT : POLLIN), 0};
  }

  // The mark also makes the kernel acknowledge every packet.
  void awake(short /*events*/) override {
    set_low_water_mark(1);
    set_max_unsent(0);
  }

  std::size_t unsent() override {
    int bytes = 0;
    ioctl(socket_.get(), SIOCOUTQNSD, &bytes);
    return static_cast<std::size_t>(bytes);
  }

  bool in_transit() override {
    int unacknowledged = 0;
    return ending_.empty() && ioctl(socket_.get(), SIOCOUTQ, &unacknowledged) == 0 &&
           unacknowledged > 0;
  }

 private:
  static constexpr int send_flags = MSG_DONTWAIT | MSG_NOSIGNAL;

  void set_option(int level, int option, int value) {
    setsockopt(socket_.get(), level, option, &value, sizeof value);
  }

  void set_low_water_mark(std::size_t bytes) {
    if (std::exchange(low_water_mark_, bytes) != bytes)
      set_option(SOL_SOCKET, SO_RCVLOWAT, static_cast<int>(bytes));
  }

  /// 0 stands for the system's default.
  void set_max_unsent(std::size_t bytes) {
    if (std::exchange(max_unsent_, bytes) != bytes)
      set_option(IPPROTO_TCP, TCP_NOTSENT_LOWAT, static_cast<int>(bytes));
  }

  ByteView receive(std::span<std::byte> room) override {
    if (room.size() < buffer_.size()) room = buffer_;
    const ssize_t size = ::recv(socket_.get(), room.data(), room.size(), MSG_DONTWAIT);
    if (size > 0) return room.first(static_cast<std::size_t>(size));
    if (ending_.empty() && (size == 0 || (errno != EAGAIN && errno != EINTR))) {
      ending_ = size == 0 ? "the connection was closed" : last_system_error();
    }
    return {};
  }

  Descriptor socket_;
  std::size_t low_water_mark_ = 1;
  std::size_t max_unsent_ = 0;
  alignas(16) std::array<std::byte, small_frame> buffer_{};
};

Address address(const Settings& settings, const Address& near_end) {
  if (!settings.interface.empty())
    return Address::of_interface(settings.interface,
                                 settings.may_be_public() && !says_private(settings.rendezvous));
  if (near_end.family() == AF_UNIX) return Address::resolve("127.0.0.1:0").front();
  // This host's name resolves to loopback, but other hosts may know it by that name.
  if (near_end.is_private() && !says_private(settings.rendezvous)) return Address::everywhere(0);
  return near_end.with_port(0);
}

std::unique_ptr<Link> open(Descriptor socket, bool /*caller*/, const Settings& settings) {
  return std::make_unique<TcpLink>(std::move(socket), settings.timeout);
}

}  // namespace

// Typical costs on a server of the 2020s. Segments of less than 1 MiB cost more than they save.
const Transport tcp_transport{
    .name = "tcp",
    .description = "TCP",
    .reaches = [](const PeerInfo&, const PeerInfo&) { return true; },
    .address = address,
    .open = open,
    .medium = {.latency{1.5e-6}, .overhead{2e-6}, .copy_rate{8e9}, .cache{1 << 20}}};

}  // namespace tutti::real

#include "real/tcp/tcp_link.hpp"

#include <linux/sockios.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>

#include <algorithm>

#include "real/net/address.hpp"
#include "real/net/problem.hpp"

namespace tutti::real {
namespace {

/// Waking for each packet of a long frame would take much of a core from the program.
constexpr std::size_t bytes_per_wake_up = 128 << 10;
constexpr int send_flags = MSG_DONTWAIT | MSG_NOSIGNAL;

bool stays_on_this_host(int socket) {
  const Address far = Address::far_end(socket);
  return far.is_private() ||
         far.with_port(0).text() == Address::near_end(socket).with_port(0).text();
}

// A read reports a broken connection, after what had arrived before it broke.
std::size_t taken(ssize_t written) {
  return static_cast<std::size_t>(std::max<ssize_t>(written, 0));
}

}  // namespace

TcpLink::TcpLink(Descriptor socket, Seconds timeout) : socket_(std::move(socket)) {
  has_send_queue_ = true;
  // The kernel answers probes for a rank that is merely slow, so only a cut link misses them.
  const int interval = std::clamp(static_cast<int>(timeout.value / 4), 1, 3600);
  set_option(SOL_SOCKET, SO_KEEPALIVE, 1);
  set_option(IPPROTO_TCP, TCP_KEEPIDLE, interval);
  set_option(IPPROTO_TCP, TCP_KEEPINTVL, interval);
  set_option(IPPROTO_TCP, TCP_KEEPCNT, 3);
  set_option(IPPROTO_TCP, TCP_NODELAY, 1);
  // Within a host nothing is congested, and pacing, as by BBR, only holds long frames back.
  if (stays_on_this_host(socket_.get())) {
    constexpr std::string_view unpaced = "reno";
    setsockopt(socket_.get(), IPPROTO_TCP, TCP_CONGESTION, unpaced.data(), unpaced.size());
  }
}

std::size_t TcpLink::write(ByteView head, ByteView body) {
  if (head.size() + body.size() > small_frame) return write_parts(std::array{head, body});
  std::array<std::byte, small_frame> frame;
  std::ranges::copy(body, std::ranges::copy(head, frame.begin()).out);
  return taken(::send(socket_.get(), frame.data(), head.size() + body.size(), send_flags));
}

std::size_t TcpLink::write_parts(std::span<const ByteView> parts) {
  std::array<iovec, max_parts> vectors;
  std::ranges::transform(parts, vectors.begin(), [](ByteView part) {
    return iovec{const_cast<std::byte*>(part.data()), part.size()};
  });
  msghdr message{};
  message.msg_iov = vectors.data();
  message.msg_iovlen = parts.size();
  return taken(::sendmsg(socket_.get(), &message, send_flags));
}

ByteView TcpLink::receive(std::span<std::byte> room) {
  room = at_least_a_frame(room);
  const ssize_t size = ::recv(socket_.get(), room.data(), room.size(), MSG_DONTWAIT);
  if (size > 0) return room.first(static_cast<std::size_t>(size));
  if (const Problem problem = Problem::of_receive(size); problem && ending_.empty())
    ending_ = problem.text();
  return {};
}

pollfd TcpLink::prepare_to_sleep(bool writing, std::size_t bytes_due) {
  set_low_water_mark(std::clamp<std::size_t>(bytes_due, 1, bytes_per_wake_up));
  // The socket then counts as writable once half of what is unsent has left.
  set_max_unsent(writing ? TcpLink::unsent() : 0);
  return {socket_.get(), static_cast<short>(writing ? POLLIN | POLLOUT : POLLIN), 0};
}

// The mark also makes the kernel acknowledge every packet.
void TcpLink::awake(short /*events*/) {
  set_low_water_mark(1);
  set_max_unsent(0);
}

std::size_t TcpLink::unsent() {
  int bytes = 0;
  ioctl(socket_.get(), SIOCOUTQNSD, &bytes);
  return static_cast<std::size_t>(bytes);
}

bool TcpLink::in_transit() {
  // A connection that was reset keeps counting the bytes that it could not deliver.
  pollfd state{socket_.get(), 0, 0};
  int unacknowledged = 0;
  return ending_.empty() && poll(&state, 1, 0) == 0 &&
         ioctl(socket_.get(), SIOCOUTQ, &unacknowledged) == 0 && unacknowledged > 0;
}

void TcpLink::set_option(int level, int option, int value) {
  setsockopt(socket_.get(), level, option, &value, sizeof value);
}

void TcpLink::set_low_water_mark(std::size_t bytes) {
  if (std::exchange(low_water_mark_, bytes) != bytes)
    set_option(SOL_SOCKET, SO_RCVLOWAT, static_cast<int>(bytes));
}

void TcpLink::set_max_unsent(std::size_t bytes) {
  if (std::exchange(max_unsent_, bytes) != bytes)
    set_option(IPPROTO_TCP, TCP_NOTSENT_LOWAT, static_cast<int>(bytes));
}

}  // namespace tutti::real

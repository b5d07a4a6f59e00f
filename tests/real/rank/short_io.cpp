// With SHORT_IO=N, this process's sockets move between 1 and N bytes at a time, and often none.
// The library's calls bind to these definitions ahead of the C library's.
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <random>
#include <vector>

namespace {

/// How many of the bytes may pass. Asio's thread is spared: it takes a short read to mean that the
/// socket is empty, as it does with a real kernel.
std::size_t allowance(std::size_t wanted) {
  static const char* const setting = std::getenv("SHORT_IO");
  if (setting == nullptr || wanted == 0 || gettid() != getpid()) return wanted;
  thread_local std::minstd_rand random;
  if (random() % 8 == 0) return 0;
  // Half of the cuts are within a header's length, whatever the longest is.
  const std::size_t longest = std::strtoul(setting, nullptr, 10);
  return std::min(wanted, 1 + (random() % (random() % 2 == 0 ? longest : std::min(longest, 48UL))));
}

ssize_t refuse() {
  errno = EAGAIN;
  return -1;
}

}  // namespace

extern "C" ssize_t recv(int socket, void* data, std::size_t size, int flags) {
  size = allowance(size);
  return size == 0 ? refuse() : syscall(SYS_recvfrom, socket, data, size, flags, nullptr, nullptr);
}

extern "C" ssize_t send(int socket, const void* data, std::size_t size, int flags) {
  size = allowance(size);
  return size == 0 ? refuse() : syscall(SYS_sendto, socket, data, size, flags, nullptr, 0);
}

extern "C" ssize_t sendmsg(int socket, const msghdr* message, int flags) {
  if (std::getenv("SHORT_IO") == nullptr || message->msg_iovlen < 2) {
    return syscall(SYS_sendmsg, socket, message, flags);
  }
  std::vector<iovec> parts(message->msg_iov, message->msg_iov + message->msg_iovlen);
  std::size_t wanted = 0;
  for (const iovec& part : parts) wanted += part.iov_len;
  std::size_t left = allowance(wanted);
  if (left == 0) return refuse();
  for (iovec& part : parts) {
    part.iov_len = std::min(part.iov_len, left);
    left -= part.iov_len;
  }
  msghdr shorter = *message;
  shorter.msg_iov = parts.data();
  return syscall(SYS_sendmsg, socket, &shorter, flags);
}

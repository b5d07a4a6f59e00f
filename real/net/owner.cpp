#include "real/net/owner.hpp"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include <cstring>
#include <fstream>

#include "real/net/address.hpp"

namespace tutti::real {
namespace {

std::optional<uid_t> owner_over_local_socket(int socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) return std::nullopt;
  return peer.uid;
}

void copy_host(const Address& address, void* to) {
  const auto* bytes = reinterpret_cast<const char*>(address.data());
  if (address.family() == AF_INET) {
    std::memcpy(to, bytes + offsetof(sockaddr_in, sin_addr), sizeof(in_addr));
  } else {
    std::memcpy(to, bytes + offsetof(sockaddr_in6, sin6_addr), sizeof(in6_addr));
  }
}

// TCP carries no credentials, so this looks the other end up among the kernel's sockets, as ss
// does.
std::optional<uid_t> owner_over_tcp(const Address& near, const Address& far) {
  struct {
    nlmsghdr header;
    inet_diag_req_v2 body;
  } request{};
  request.header.nlmsg_len = sizeof request;
  request.header.nlmsg_type = SOCK_DIAG_BY_FAMILY;
  request.header.nlmsg_flags = NLM_F_REQUEST;
  request.body.sdiag_family = static_cast<std::uint8_t>(far.family());
  request.body.sdiag_protocol = IPPROTO_TCP;
  inet_diag_sockid& id = request.body.id;
  id.idiag_sport = htons(far.port());
  id.idiag_dport = htons(near.port());
  copy_host(far, static_cast<void*>(id.idiag_src));
  copy_host(near, static_cast<void*>(id.idiag_dst));
  id.idiag_cookie[0] = id.idiag_cookie[1] = INET_DIAG_NOCOOKIE;

  struct {
    nlmsghdr header;
    inet_diag_msg body;
  } answer{};
  const Descriptor kernel{
      ::socket(AF_NETLINK, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, NETLINK_SOCK_DIAG)};
  const bool answered = write(kernel.get(), &request, sizeof request) > 0 &&
                        read(kernel.get(), &answer, sizeof answer) == sizeof answer &&
                        answer.header.nlmsg_type == SOCK_DIAG_BY_FAMILY;
  // A socket that no process holds has no inode, and is said to be root's.
  if (!answered || answer.body.idiag_state != TCP_ESTABLISHED || answer.body.idiag_inode == 0)
    return std::nullopt;
  return answer.body.idiag_uid;
}

// In a user namespace, all users without an id of their own appear under the same one.
bool stands_for_many(uid_t user) {
  uid_t unmapped = 65534;
  std::ifstream{"/proc/sys/kernel/overflowuid"} >> unmapped;
  if (user != unmapped) return false;
  std::uint64_t inside = 0;
  std::uint64_t outside = 0;
  std::uint64_t count = 0;
  std::ifstream{"/proc/self/uid_map"} >> inside >> outside >> count;
  return count != UINT32_MAX;
}

}  // namespace

std::optional<uid_t> owner_of_far_end(int socket) {
  const Address near = Address::near_end(socket);
  const std::optional<uid_t> owner = near.family() == AF_UNIX
                                         ? owner_over_local_socket(socket)
                                         : owner_over_tcp(near, Address::far_end(socket));
  return owner == geteuid() && stands_for_many(*owner) ? std::nullopt : owner;
}

}  // namespace tutti::real

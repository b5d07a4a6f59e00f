// Addresses of stream sockets: `host:port`, `[v6]:port`, `:port` for every interface, and `@name`
// for a local socket that has no file.
#pragma once

#include <sys/socket.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "real/net/descriptor.hpp"

namespace tutti::real {

struct HostAndPort {
  std::string host;
  std::uint16_t port = 0;
};

/// Throws InputError.
HostAndPort split_address(std::string_view text);
std::string join_address(const HostAndPort& parts);

class Address {
 public:
  /// All that the text may mean. Throws InputError if it is malformed or names no known host.
  static std::vector<Address> resolve(std::string_view text);
  /// With port 0. `name` is like `eth0`, or an address of this host. Throws InputError.
  static Address of_interface(const std::string& name, bool for_other_hosts);
  static Address everywhere(std::uint16_t port);
  static Address near_end(int socket);
  static Address far_end(int socket);

  const sockaddr* data() const { return reinterpret_cast<const sockaddr*>(&storage_); }
  socklen_t size() const { return size_; }
  int family() const { return storage_.ss_family; }

  std::string text() const;
  std::uint16_t port() const;
  Address with_port(std::uint16_t port) const;
  /// Gives a link-local address the zone of `near`, because each host names its links differently.
  Address on_link_of(const Address& near) const;

  /// Whether only this host can reach it.
  bool is_private() const;
  bool is_everywhere() const;
  /// Whether it is one of this host's addresses.
  bool is_here() const;
  /// The speed of the interface that has it, in Mb/s; 0 if that is not known.
  std::uint32_t megabits() const;

 private:
  Address() = default;
  Address(const void* data, std::size_t size);
  std::string host() const;
  bool is_link_local() const;
  /// With the names of their interfaces.
  static std::vector<std::pair<std::string, Address>> of_this_host();

  sockaddr_storage storage_{};
  socklen_t size_ = sizeof storage_;
};

/// Whether the text itself says "this host only". A host name that resolves to loopback does not:
/// many systems map their own name there, while other hosts reach them by it.
bool says_private(std::string_view text);

/// A port from 20000 to 29999, which is below those that Linux hands out by itself. The same text
/// gives the same port on every host.
std::uint16_t port_derived_from(std::string_view text);

/// Throws InputError for an address beyond loopback, unless `may_be_public`.
void check_exposure(const Address& address, bool may_be_public);

/// A listening socket. Throws InputError, also as check_exposure does.
Descriptor listen_on(const Address& address, bool may_be_public);

/// Raises the process's limit on open files, if it must and can, to hold that many connections.
void allow_connections(std::size_t count);

}  // namespace tutti::real

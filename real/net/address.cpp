#include "real/net/address.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <ifaddrs.h>
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <netdb.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/un.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <memory>
#include <optional>
#include <tutti/error.hpp>

#include "algorithms/base/spelling.hpp"
#include "algorithms/base/text.hpp"

namespace tutti::real {
namespace {

constexpr std::size_t local_name_offset = offsetof(sockaddr_un, sun_path) + 1;

template <class Native>
Native as(const sockaddr* address) {
  Native native{};
  std::memcpy(&native, address, sizeof native);
  return native;
}

Descriptor open_socket(int family) {
  return Descriptor{::socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
}

}  // namespace

HostAndPort split_address(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  std::string_view host = text.substr(0, colon);
  const std::string_view digits = colon == std::string_view::npos ? "" : text.substr(colon + 1);
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = host.substr(1, host.size() - 2);
  std::uint16_t port = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), port);
  if (error != std::errc{} || end != digits.end() ||
      host.find_first_of(bracketed ? "[]/ " : "[]/ :") != std::string_view::npos) {
    throw InputError(fmt::format(
        "'{}' is not an address; write host:port or [IPv6]:port, with a port up to 65535", text));
  }
  return {std::string{host}, port};
}

std::string join_address(const HostAndPort& parts) {
  const bool v6 = parts.host.find(':') != std::string::npos && !parts.host.starts_with('[');
  return fmt::format("{}:{}", v6 ? "[" + parts.host + "]" : parts.host, parts.port);
}

Address::Address(const void* data, std::size_t size) : size_(static_cast<socklen_t>(size)) {
  std::memcpy(&storage_, data, size);
}

std::vector<Address> Address::resolve(std::string_view text) {
  if (text.starts_with('@')) {
    sockaddr_un local{.sun_family = AF_UNIX, .sun_path = {}};
    if (text.size() > sizeof local.sun_path) {
      throw InputError(fmt::format("the socket name '{}' is too long", text));
    }
    const std::size_t length = text.copy(&local.sun_path[1], text.size(), 1);
    return {Address{&local, local_name_offset + length}};
  }
  const HostAndPort parts = split_address(text);
  if (parts.host.empty()) return {everywhere(parts.port)};
  // The zone of a link-local address may be another host's name for the link.
  if (const std::size_t zone = parts.host.find('%'); zone != std::string::npos &&
                                                     if_nametoindex(&parts.host[zone + 1]) == 0 &&
                                                     std::isdigit(parts.host[zone + 1]) == 0) {
    const Address bare = resolve(join_address({parts.host.substr(0, zone), parts.port})).front();
    std::vector<Address> on_each_link;
    for (const auto& [name, own] : of_this_host()) {
      if (own.is_link_local()) on_each_link.push_back(bare.on_link_of(own));
    }
    return on_each_link.empty() ? std::vector{bare} : on_each_link;
  }
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(parts.host.c_str(), nullptr, &hints, &found); error != 0) {
    throw InputError(fmt::format("cannot find the host '{}': {}", parts.host, gai_strerror(error)));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner{found, freeaddrinfo};
  std::vector<Address> addresses;
  for (; found != nullptr; found = found->ai_next) {
    addresses.push_back(Address{found->ai_addr, found->ai_addrlen}.with_port(parts.port));
  }
  // A name with both kinds often has IPv6 routes missing, so every host prefers IPv4.
  std::ranges::stable_sort(addresses, {}, &Address::family);
  return addresses;
}

std::vector<std::pair<std::string, Address>> Address::of_this_host() {
  ifaddrs* entry = nullptr;
  if (getifaddrs(&entry) != 0) return {};
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner{entry, freeifaddrs};
  std::vector<std::pair<std::string, Address>> all;
  for (; entry != nullptr; entry = entry->ifa_next) {
    const int family = entry->ifa_addr == nullptr ? AF_UNSPEC : entry->ifa_addr->sa_family;
    if (family != AF_INET && family != AF_INET6) continue;
    all.emplace_back(
        entry->ifa_name,
        Address{entry->ifa_addr, family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6)});
  }
  return all;
}

std::uint32_t Address::megabits() const {
  if (family() == AF_UNIX) return 0;
  for (const auto& [name, own] : of_this_host()) {
    if (own.host() != host()) continue;
    // Unlike /sys, this answers for the process's own network namespace.
    ethtool_cmd answer{};
    answer.cmd = ETHTOOL_GSET;
    ifreq request{};
    name.copy(request.ifr_name, IFNAMSIZ - 1);
    request.ifr_data = reinterpret_cast<char*>(&answer);
    const Descriptor probe{socket(family(), SOCK_DGRAM | SOCK_CLOEXEC, 0)};
    const bool known = ioctl(probe.get(), SIOCETHTOOL, &request) == 0 &&
                       std::cmp_less(ethtool_cmd_speed(&answer), INT32_MAX);
    return known ? ethtool_cmd_speed(&answer) : 0;
  }
  return 0;
}

Address Address::of_interface(const std::string& name, bool for_other_hosts) {
  const std::vector<std::pair<std::string, Address>> all = of_this_host();
  std::vector<Address> candidates;
  std::vector<std::string_view> names;
  for (const auto& [interface, address] : all) {
    detail::add_once(names, interface);
    if (name == interface || name == address.host()) candidates.push_back(address);
  }
  if (candidates.empty()) throw InputError(detail::unknown_name("interface", name, names));
  return std::ranges::min(candidates, {},
                          [&](const Address& address) {
                            return std::tuple{address.is_private() == for_other_hosts,
                                              address.is_link_local(), address.family()};
                          })
      .with_port(0);
}

bool Address::is_link_local() const {
  const auto v6 = as<sockaddr_in6>(data());
  return family() == AF_INET6 && IN6_IS_ADDR_LINKLOCAL(&v6.sin6_addr);
}

Address Address::on_link_of(const Address& near) const {
  if (!is_link_local() || !near.is_link_local()) return *this;
  auto v6 = as<sockaddr_in6>(data());
  v6.sin6_scope_id = as<sockaddr_in6>(near.data()).sin6_scope_id;
  return {&v6, sizeof v6};
}

Address Address::everywhere(std::uint16_t port) {
  Address address;
  const bool has_v6 = static_cast<bool>(open_socket(AF_INET6));
  address.storage_.ss_family = has_v6 ? AF_INET6 : AF_INET;
  address.size_ = has_v6 ? sizeof(sockaddr_in6) : sizeof(sockaddr_in);
  return address.with_port(port);
}

Address Address::near_end(int socket) {
  Address address;
  getsockname(socket, reinterpret_cast<sockaddr*>(&address.storage_), &address.size_);
  return address;
}

Address Address::far_end(int socket) {
  Address address;
  getpeername(socket, reinterpret_cast<sockaddr*>(&address.storage_), &address.size_);
  return address;
}

std::string Address::host() const {
  std::array<char, NI_MAXHOST> name{};
  getnameinfo(data(), size_, name.data(), name.size(), nullptr, 0, NI_NUMERICHOST);
  return name.data();
}

std::string Address::text() const {
  if (family() == AF_UNIX) {
    const std::string_view whole{reinterpret_cast<const char*>(&storage_), size_};
    return fmt::format("@{}", whole.substr(std::min(whole.size(), local_name_offset)));
  }
  if (is_everywhere()) return fmt::format(":{}", port());
  return join_address({host(), port()});
}

// The port lies at the same place in both kinds of internet address.
std::uint16_t Address::port() const {
  return family() == AF_UNIX ? 0 : ntohs(as<sockaddr_in>(data()).sin_port);
}

Address Address::with_port(std::uint16_t port) const {
  Address changed = *this;
  auto start = as<sockaddr_in>(data());
  start.sin_port = htons(port);
  std::memcpy(&changed.storage_, &start, sizeof start);
  return changed;
}

bool Address::is_private() const {
  if (family() == AF_UNIX) return true;
  const std::string name = host();
  return name.starts_with("127.") || name == "::1" || name.starts_with("::ffff:127.");
}

bool Address::is_everywhere() const {
  return family() != AF_UNIX && (host() == "0.0.0.0" || host() == "::");
}

bool Address::is_here() const {
  if (family() == AF_UNIX) return true;
  // With the kernel's ip_nonlocal_bind, any address can be bound, so an interface must have it too.
  const auto is_same = [&](const auto& interface) { return interface.second.host() == host(); };
  return (is_private() || is_everywhere() || std::ranges::any_of(of_this_host(), is_same)) &&
         ::bind(open_socket(family()).get(), with_port(0).data(), size_) == 0;
}

bool says_private(std::string_view text) {
  if (text.starts_with('@')) return true;
  const std::string host = split_address(text).host;
  in_addr v4{};
  return host == "localhost" || host == "::1" ||
         (host.starts_with("127.") && inet_pton(AF_INET, host.c_str(), &v4) == 1);
}

std::uint16_t port_derived_from(std::string_view text) {
  return static_cast<std::uint16_t>(20000 + (detail::stable_hash(text) % 10000));
}

void check_exposure(const Address& address, bool may_be_public) {
  if (!may_be_public && !address.is_private()) {
    throw InputError(fmt::format(
        "{} is open to other hosts, so the job needs a token: give every rank the same secret "
        "in TUTTI_TOKEN, or set TUTTI_INSECURE=1 to go without",
        address.text()));
  }
}

Descriptor listen_on(const Address& address, bool may_be_public) {
  check_exposure(address, may_be_public);
  Descriptor socket = open_socket(address.family());
  const int yes = 1;
  const int no = 0;
  setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  if (address.family() == AF_INET6) {
    setsockopt(socket.get(), IPPROTO_IPV6, IPV6_V6ONLY, &no, sizeof no);
  }
  if (::bind(socket.get(), address.data(), address.size()) != 0 ||
      ::listen(socket.get(), SOMAXCONN) != 0) {
    const std::string why = last_system_error();
    throw InputError(fmt::format("cannot listen on {}: {}", address.text(), why));
  }
  return socket;
}

void allow_connections(std::size_t count) {
  const rlim_t wanted = (2 * count) + 256;
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= wanted) return;
  limit.rlim_cur = std::min(limit.rlim_max, wanted + limit.rlim_cur);
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace tutti::real

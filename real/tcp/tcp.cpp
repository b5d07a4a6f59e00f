// Links over TCP: one connection for each pair of ranks that talk, and one more for each adapter if
// they have several.
#include "real/job/transport.hpp"
#include "real/tcp/encrypted_link.hpp"

namespace tutti::real {
namespace {

Address default_address(const Settings& settings, const Address& near_end) {
  if (near_end.family() == AF_UNIX) return Address::resolve("127.0.0.1:0").front();
  // This host's name resolves to loopback, but other hosts may know it by that name.
  if (near_end.is_private() && !says_private(settings.rendezvous)) return Address::everywhere(0);
  return near_end.with_port(0);
}

std::vector<Address> addresses(const Settings& settings, const Address& near_end) {
  if (settings.interfaces.empty()) return {default_address(settings, near_end)};
  const bool for_other_hosts = settings.may_be_public() && !says_private(settings.rendezvous);
  std::vector<Address> all;
  for (const std::string& name : settings.interfaces)
    all.push_back(Address::of_interface(name, for_other_hosts));
  return all;
}

std::unique_ptr<Link> open(ProvedSocket proved, bool /*first*/, const Settings& settings) {
  if (proved.tls) return std::make_unique<EncryptedLink>(std::move(proved), settings.timeout);
  return std::make_unique<TcpLink>(std::move(proved.socket), settings.timeout);
}

}  // namespace

// Typical costs on a server of the 2020s. Segments of less than 1 MiB cost more than they save.
const Transport tcp_transport{
    .name = "tcp",
    .description = "TCP",
    .reaches = [](const PeerInfo&, const PeerInfo&) { return true; },
    .addresses = addresses,
    .open = open,
    .medium = {.latency{1.5e-6}, .overhead{2e-6}, .copy_rate{8e9}, .cache{1 << 20}}};

}  // namespace tutti::real

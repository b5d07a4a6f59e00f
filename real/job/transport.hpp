// A way to link two ranks. A new one is a file that defines a Transport, and its name below.
//
// Every link begins as a stream socket on which both ranks have proved the token. The transport
// says where ranks listen for those, and turns them into links.
#pragma once

#include <array>
#include <memory>

#include "algorithms/selection/level_network.hpp"
#include "real/common/roster.hpp"
#include "real/common/settings.hpp"
#include "real/net/address.hpp"
#include "real/net/tls.hpp"
#include "real/wire/link.hpp"

namespace tutti::real {

struct Transport {
  std::string_view name;
  std::string_view description;  ///< for sentences, as in "shared memory"
  /// Whether it can link these two ranks.
  bool (*reaches)(const PeerInfo& one, const PeerInfo& other);
  /// Where to listen on each adapter, given this rank's end of its connection to the rendezvous.
  std::vector<Address> (*addresses)(const Settings& settings, const Address& near_end);
  /// Both ranks call it; `first` is true for one of them.
  std::unique_ptr<Link> (*open)(ProvedSocket socket, bool first, const Settings& settings);
  /// What a message costs between two ranks of a machine, for `auto`.
  selection::Medium medium;
};

extern const Transport shm_transport;
extern const Transport tcp_transport;

/// `auto` takes the first that reaches the other rank.
inline constexpr std::array transports{&shm_transport, &tcp_transport};

}  // namespace tutti::real

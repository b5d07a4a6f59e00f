#include "real/job/membership.hpp"

#include <fmt/core.h>
#include <sys/eventfd.h>
#include <sys/stat.h>

#include <algorithm>
#include <fstream>

namespace tutti::real {
namespace {

// Local sockets reach as far as the network namespace, and host names may be equal or made up.
std::string machine_id() {
  std::string boot;
  std::ifstream{"/proc/sys/kernel/random/boot_id"} >> boot;
  struct stat network{};
  stat("/proc/self/ns/net", &network);
  return fmt::format("{}-{}", boot.empty() ? own_host_name() : boot, network.st_ino);
}

PeerInfo own_info(const Settings& settings) {
  PeerInfo info{.host = own_host_name(),
                .machine = machine_id(),
                .location = settings.location,
                .cluster = settings.cluster_state,
                .process = getpid()};
  if (info.location.empty()) {
    info.location = info.host + "-" + info.machine;
    std::ranges::replace(info.location, '.', '-');
  } else {
    info.host = info.location.substr(info.location.rfind('.') + 1);
  }
  return info;
}

bool is_allowed(const Transport& transport, const Settings& settings) {
  return settings.transport == "auto" || settings.transport == transport.name;
}

}  // namespace

Membership::Membership(Settings settings)
    : settings_(std::move(settings)),
      doorbell_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)),
      client_(loop_, settings_, [this] { ring(); }, [this](Rank peer) { give_up_on(peer); }) {
  try {
    allow_connections(static_cast<std::size_t>(settings_.size));
    client_.reach();
    PeerInfo info = own_info(settings_);
    std::vector<Descriptor> listeners;
    for (const Transport* transport : transports) {
      if (!is_allowed(*transport, settings_)) continue;
      listeners.push_back(
          listen_on(transport->address(settings_, client_.near_end()), settings_.may_be_public()));
      const Address address = Address::near_end(listeners.back().get());
      info.addresses.emplace(transport->name, address.text());
      info.megabits = std::max(info.megabits, address.megabits());
    }
    roster_ = client_.join(std::move(info));
    for (Descriptor& listener : listeners) {
      loop_.accept(std::move(listener), [this](const StreamPtr& stream) { answer(stream); });
    }
  } catch (...) {
    loop_.stop();
    throw;
  }
}

const Transport& Membership::transport_to(Rank peer) const {
  const PeerInfo& mine = roster_.peers[roster_.rank];
  const PeerInfo& theirs = roster_.peers[peer];
  for (const Transport* transport : transports) {
    if (is_allowed(*transport, settings_) && transport->reaches(mine, theirs)) return *transport;
  }
  throw InputError(fmt::format("transport {} cannot link {} with {}; use auto", settings_.transport,
                               name_rank(roster_.rank, mine), name_rank(peer, theirs)));
}

// Only the ranks know the session's random id, so a job without a token also keeps others out.
Credentials Membership::credentials_to_reach(Rank rank) const {
  return {settings_.token, fmt::format("rank {} of {}", rank, roster_.session)};
}

void Membership::need_link(Rank peer) {
  if (peer < roster_.rank) return;
  const std::string transport{transport_to(peer).name};
  const std::string& text = roster_.peers[peer].addresses.at(transport);
  const Address own = Address::resolve(roster_.peers[roster_.rank].addresses.at(transport)).front();
  // A rank that listens everywhere is on the host of the rendezvous.
  const Address address = text.starts_with(':')
                              ? client_.far_end().with_port(split_address(text).port)
                              : Address::resolve(text).front().on_link_of(own);
  const auto give_up = [this, peer, address](std::string_view why) {
    arrive(peer, {},
           fmt::format("cannot connect to {}: {} (TUTTI_INTERFACE chooses the network)",
                       address.text(), why));
  };
  loop_.dial(address, settings_.timeout,
             [=, this](const StreamPtr& stream, const std::string& why) {
               if (!stream) return give_up(why);
               shake_as_caller(stream, credentials_to_reach(peer), roster_.rank,
                               [=, this](Handshake shaken) {
                                 if (!shaken) return give_up(shaken.problem());
                                 arrive(peer, stream->release(), "");
                               });
             });
}

void Membership::answer(const StreamPtr& stream) {
  shake_as_called(stream, credentials_to_reach(roster_.rank), [this, stream](Handshake shaken) {
    if (shaken && shaken.caller >= 0 && shaken.caller < roster_.rank) {
      arrive(shaken.caller, stream->release(), "");
    }
  });
}

// A link that the lost rank had opened has arrived before this. If it is this rank that calls, the
// call fails by itself.
void Membership::give_up_on(Rank peer) {
  if (peer >= 0 && peer < client_.rank()) arrive(peer, {}, "its process has ended");
}

void Membership::arrive(Rank peer, Descriptor socket, std::string error) {
  Arrival arrival{peer, nullptr, std::move(error)};
  try {
    if (socket) {
      arrival.link = transport_to(peer).open(std::move(socket), peer > roster_.rank, settings_);
    }
  } catch (const Error& failure) {
    arrival.error = failure.what();
  }
  {
    const std::scoped_lock lock{mutex_};
    arrivals_.push_back(std::move(arrival));
  }
  ring();
}

void Membership::ring() {
  const std::scoped_lock lock{mutex_};
  has_news_ = true;
  eventfd_write(doorbell_.get(), 1);
}

std::vector<Membership::Arrival> Membership::take_arrivals() {
  const std::scoped_lock lock{mutex_};
  has_news_ = false;
  eventfd_t rings = 0;
  eventfd_read(doorbell_.get(), &rings);
  return std::exchange(arrivals_, {});
}

void Membership::leave(Leave farewell) {
  client_.leave(std::move(farewell));
  loop_.stop();
}

}  // namespace tutti::real

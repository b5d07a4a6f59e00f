#include "real/job/membership.hpp"

#include <fmt/core.h>
#include <sys/eventfd.h>
#include <sys/stat.h>

#include <algorithm>
#include <fstream>

#include "algorithms/base/host_name.hpp"

namespace tutti::real {
namespace {

// Local sockets reach as far as the network namespace, and host names may be equal or made up.
std::string machine_id() {
  std::string boot;
  std::ifstream{"/proc/sys/kernel/random/boot_id"} >> boot;
  struct stat network{};
  stat("/proc/self/ns/net", &network);
  return fmt::format("{}-{}", boot.empty() ? detail::own_host_name() : boot, network.st_ino);
}

PeerInfo own_info(const Settings& settings) {
  PeerInfo info{.host = detail::own_host_name(),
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
      client_(loop_, settings_,
              {.on_failure = [this] { ring(); },
               .on_loss = [this](Rank peer) { give_up_on(peer); },
               .dial = [this](Rank peer, const Connected& then) { dial(peer, then); }}) {
  try {
    allow_connections(static_cast<std::size_t>(settings_.size) * (1 + settings_.interfaces.size()));
    const Address near_end = client_.reach().near_end;
    PeerInfo info = own_info(settings_);
    std::vector<Descriptor> listeners;
    for (const Transport* transport : transports) {
      if (!is_allowed(*transport, settings_)) continue;
      for (const Address& wanted : transport->addresses(settings_, near_end)) {
        listeners.push_back(listen_on(wanted, settings_.may_be_public()));
        const Address address = Address::near_end(listeners.back().get());
        info.addresses[std::string{transport->name}].push_back(address.text());
        if (address.family() != AF_UNIX) info.megabits.push_back(address.megabits());
      }
    }
    client_.join(std::move(info));
    for (Descriptor& listener : listeners) {
      loop_.accept(std::move(listener), [this](const StreamPtr& stream) { answer(stream); });
    }
  } catch (...) {
    loop_.stop();
    throw;
  }
}

const Transport& Membership::transport_to(Rank peer) const {
  const PeerInfo& mine = roster().peers[roster().rank];
  const PeerInfo& theirs = roster().peers[peer];
  for (const Transport* transport : transports) {
    if (is_allowed(*transport, settings_) && transport->reaches(mine, theirs)) return *transport;
  }
  throw InputError(fmt::format("transport {} cannot link {} with {}; use auto", settings_.transport,
                               name_rank(roster().rank, mine), name_rank(peer, theirs)));
}

// Only the ranks know the session's random id, so a job without a token also keeps others out.
Credentials Membership::credentials_to_reach(Rank rank) const {
  return {settings_.token, fmt::format("rank {} of {}", rank, roster().session)};
}

Rails Membership::rails_to(Rank peer) const {
  if (&transport_to(peer) != &tcp_transport) return {};
  return {roster().peers[roster().rank].megabits, roster().peers[peer].megabits};
}

ConnectionRequest Membership::request_to(Rank peer, std::size_t adapter) const {
  const std::string transport{transport_to(peer).name};
  const std::vector<std::string>& mine = roster().peers[roster().rank].addresses.at(transport);
  const std::string& theirs = roster().peers[peer].addresses.at(transport).at(adapter);
  const Address own = Address::resolve(mine.at(adapter)).front();
  // A rank that listens everywhere is on the host of the rendezvous.
  return {.address = theirs.starts_with(':')
                         ? client_.contact().far_end.with_port(split_address(theirs).port)
                         : Address::resolve(theirs).front().on_link_of(own),
          .from = mine.size() > 1 ? std::optional{own} : std::nullopt,
          .limit = settings_.timeout,
          .credentials = credentials_to_reach(peer),
          .hello = {.rank = roster().rank}};
}

// This runs on the loop's thread, where an exception would end the process. A rank that cannot
// reach another may lose the rendezvous before its own thread has found that out and left.
void Membership::dial(Rank peer, const Connected& then) {
  try {
    open_connection(loop_, request_to(peer, 0), then);
  } catch (const InputError&) {
    loop_.post([then] { then(nullptr, Problem::from_errno(EHOSTUNREACH)); });
  }
}

void Membership::need_links(Rank peer, std::uint32_t epoch) {
  if (peer < roster().rank) return;
  const std::size_t adapters = rails_to(peer).count();
  // The main links of a host's ranks are spread over its adapters.
  open_link(peer, epoch, Rails::main_link, adapters == 0 ? 0 : (roster().rank + peer) % adapters);
  for (std::size_t adapter = 0; adapter < adapters; ++adapter)
    open_link(peer, epoch, static_cast<std::uint16_t>(1 + adapter), adapter);
}

void Membership::open_link(Rank peer, std::uint32_t epoch, std::uint16_t rail,
                           std::size_t adapter) {
  ConnectionRequest request = request_to(peer, adapter);
  // Clones of a virtual machine may have the same id, so the address must be this host's too.
  const bool is_local = roster().peers[peer].machine == roster().peers[roster().rank].machine &&
                        request.address.is_here();
  request.hello.epoch = epoch;
  request.hello.rail = rail;
  request.hello.service =
      settings_.encrypt && !is_local ? Hello::Service::encrypted_link : Hello::Service::plain_link;
  open_connection(loop_, request, [=, this](const StreamPtr& stream, Problem problem) {
    if (!problem) return arrive(peer, request.hello, *stream);
    arrive({.peer = peer,
            .epoch = epoch,
            .rail = rail,
            .error = fmt::format("cannot connect to {}: {} (TUTTI_INTERFACE chooses the network)",
                                 request.address.text(), problem.text())});
  });
}

void Membership::answer(const StreamPtr& stream) {
  accept_connection(stream, credentials_to_reach(roster().rank),
                    [this, stream](Hello hello, Problem problem) {
                      if (problem) return;
                      if (hello.service == Hello::Service::rendezvous)
                        return client_.answer(stream);
                      if (hello.rank >= 0 && hello.rank < roster().rank &&
                          hello.rail <= rails_to(hello.rank).count()) {
                        arrive(hello.rank, hello, *stream);
                      }
                    });
}

// Tells the endpoint that no link will come from a lower rank that has ended. A link that it had
// opened has arrived before this. A connection to a higher rank fails by itself.
void Membership::give_up_on(Rank peer) {
  if (peer >= 0 && peer < roster().rank)
    arrive({.peer = peer, .epoch = client_.epoch(), .error = "its process has ended"});
}

void Membership::arrive(Rank peer, const Hello& hello, Stream& stream) {
  Arrival arrival{peer, hello.epoch, hello.rail};
  ProvedSocket proved = stream.release();
  if (hello.service == Hello::Service::plain_link) proved.tls = nullptr;
  try {
    arrival.link = transport_to(peer).open(std::move(proved), peer > roster().rank, settings_);
  } catch (const Error& failure) {
    arrival.error = failure.what();
  }
  arrive(std::move(arrival));
}

void Membership::arrive(Arrival arrival) {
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

std::vector<Membership::Arrival> Membership::take_arrivals(std::uint32_t epoch) {
  const std::scoped_lock lock{mutex_};
  has_news_ = false;
  eventfd_t rings = 0;
  eventfd_read(doorbell_.get(), &rings);
  // The others are of earlier views: a later one comes only once this rank has asked to shrink.
  std::erase_if(arrivals_, [&](const Arrival& arrival) { return arrival.epoch != epoch; });
  return std::exchange(arrivals_, {});
}

void Membership::leave(Leave farewell) {
  client_.leave(std::move(farewell));
  loop_.stop();
}

}  // namespace tutti::real

#include <pthread.h>

#include <algorithm>
#include <cstdlib>
#include <set>
#include <tutti/tutti.hpp>

#include "algorithms/runtime/context.hpp"
#include "algorithms/runtime/loopback.hpp"
#include "algorithms/runtime/recorded_call.hpp"
#include "algorithms/selection/tuned_selector.hpp"
#include "real/job/environment.hpp"
#include "real/job/link_endpoint.hpp"
#include "real/job/model.hpp"
#include "real/job/mpi_loader.hpp"
#include "real/job/slurm.hpp"
#include "real/job/transport.hpp"
#include "real/rendezvous/own_servers.hpp"

namespace tutti {
namespace {

using real::LinkEndpoint;

/// Lets a program that calls exit() leave its jobs in good order, which also ends their network
/// threads. A forked child has a copy of the endpoints but not their threads, and must leave them
/// alone.
class OpenEndpoints {
 public:
  static std::shared_ptr<LinkEndpoint> open(const real::Settings& settings) {
    static auto& all = *new OpenEndpoints;
    [[maybe_unused]] static const int on_ending =
        on_exit([](int status, void* /*unused*/) { all.leave_all(status); }, nullptr);
    [[maybe_unused]] static const int on_forking = pthread_atfork(
        [] { all.mutex_.lock(); }, [] { all.mutex_.unlock(); }, [] { all.disown_all(); });
    const Entry entry{getpid(), new LinkEndpoint{settings}};
    const std::scoped_lock lock{all.mutex_};
    all.entries_.insert(entry);
    return {entry.second, [entry](LinkEndpoint* /*endpoint*/) { all.close(entry); }};
  }

 private:
  using Entry = std::pair<pid_t, LinkEndpoint*>;

  void close(Entry entry) {
    if (entry.first != getpid()) return;
    const std::unique_ptr<LinkEndpoint> endpoint{entry.second};
    const std::scoped_lock lock{mutex_};
    entries_.erase(entry);
  }

  void leave_all(int status) {
    {
      const std::scoped_lock lock{mutex_};
      for (const auto& [process, endpoint] : entries_) {
        if (process == getpid()) endpoint->run_alone([open = endpoint] { open->leave(); });
      }
    }
    real::finish_serving(status);
  }

  void disown_all() {
    for (const auto& [process, endpoint] : entries_) endpoint->disown();
    mutex_.unlock();
  }

  std::mutex mutex_;
  std::set<Entry> entries_;
};

real::Settings with_real_host(real::Settings settings) {
  if (!settings.host_is_a_slurm_node) return settings;
  const auto [node, port] = real::split_address(settings.rendezvous);
  settings.rendezvous = real::join_address({real::host_of_node(node), port});
  return settings;
}

real::Media media_of(const real::Settings& settings) {
  selection::Medium remote = real::tcp_transport.medium;
  // Two adapters, their interrupts and a switch.
  remote.latency += Seconds{15e-6};
  const auto named =
      std::ranges::find(real::transports, settings.transport, &real::Transport::name);
  const real::Transport& local = named == real::transports.end() ? *real::transports[0] : **named;
  return {local.medium,
          remote,
          {1.25e9},
          std::string{local.description} + (&local == &real::tcp_transport ? "" : " and TCP")};
}

Communicator connect_over_links(const real::Settings& settings) {
  if (settings.rendezvous.empty()) {
    if (settings.size == 1)
      return Communicator{detail::world_context(
          std::make_shared<detail::Loopback>(), std::make_shared<const Group>(Hierarchy{1}), 0,
          selection::selector_with(settings.tuning), settings.progress)};
    throw InputError(
        "the ranks have nowhere to meet: set TUTTI_RENDEZVOUS to host:port, naming the host of "
        "rank 0 and a free port, or a running `tutti rendezvous`");
  }
  const std::shared_ptr<LinkEndpoint> endpoint = OpenEndpoints::open(with_real_host(settings));
  const real::Roster& roster = endpoint->roster();
  return Communicator{detail::world_context(
      endpoint, group_of(settings, roster.peers, roster.rank, media_of(settings)), roster.rank,
      selection::selector_with(settings.tuning), settings.progress)};
}

}  // namespace

Communicator connect(const ConnectOptions& options) {
  return real::connect(real::read_settings(options));
}

Communicator real::connect(const Settings& settings) {
  Communicator world =
      settings.transport == "mpi" ? connect_over_mpi(settings) : connect_over_links(settings);
  if (!settings.record.empty()) detail::record_calls(world, settings.record);
  return world;
}

}  // namespace tutti

#include <algorithm>
#include <tutti/tutti.hpp>

#include "algorithms/runtime/context.hpp"
#include "algorithms/runtime/loopback.hpp"
#include "algorithms/runtime/recorded_call.hpp"
#include "algorithms/selection/tuned_selector.hpp"
#include "real/job/environment.hpp"
#include "real/job/model.hpp"
#include "real/job/mpi_loader.hpp"
#include "real/job/open_endpoints.hpp"
#include "real/job/slurm.hpp"
#include "real/job/transport.hpp"

namespace tutti {
namespace {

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
  const auto endpoint = real::open_endpoint(real::join_job(with_real_host(settings)),
                                            real::View::of_all(settings.size));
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

#include "real/mpi/connect.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <tutti/mpi.hpp>

#include "algorithms/base/text.hpp"
#include "algorithms/runtime/recorded_call.hpp"
#include "algorithms/selection/tuned_selector.hpp"
#include "real/job/environment.hpp"
#include "real/job/model.hpp"
#include "real/job/mpi_loader.hpp"
#include "real/job/transport.hpp"
#include "real/mpi/mixed_endpoint.hpp"

namespace tutti::mpi {
namespace {

bool is_initialized() {
  int answer = 0;
  TUTTI_MPI(Initialized, &answer);
  return answer != 0;
}

bool is_finalized() {
  int answer = 0;
  TUTTI_MPI(Finalized, &answer);
  return answer != 0;
}

std::string host_name() {
  std::array<char, MPI_MAX_PROCESSOR_NAME> name{};
  int length = 0;
  TUTTI_MPI(Get_processor_name, name.data(), &length);
  return name.data();
}

void require_same(MPI_Comm comm, std::string_view what, const std::string& own) {
  const std::vector<std::string> all = gather_texts(comm, own);
  const auto other = std::ranges::find_if(all, [&](const auto& text) { return text != all[0]; });
  if (other == all.end()) return;
  throw CommunicationError(fmt::format("ranks disagree on {}: rank 0 has {}, but rank {} has {}",
                                       what, all[0], other - all.begin(), *other));
}

// Dots separate the parts of a location.
std::string as_location(std::string host) {
  std::ranges::replace(host, '.', '_');
  return host;
}

std::vector<real::PeerInfo> gather_peers(MPI_Comm comm, const real::Settings& settings,
                                         const std::vector<std::string>& hosts, int rank) {
  const std::vector<std::string> locations =
      gather_texts(comm, settings.location.empty() ? as_location(hosts[rank]) : settings.location);
  const std::vector<std::string> clusters = gather_texts(comm, settings.cluster_state);
  std::vector<real::PeerInfo> peers;
  for (std::size_t i = 0; i < hosts.size(); ++i) {
    const std::string& location = locations[i];
    // Without a location of its own, a rank goes by its host's name as it is.
    const bool is_default = location == as_location(hosts[i]);
    peers.push_back({.host = is_default ? hosts[i] : location.substr(location.rfind('.') + 1),
                     .machine = hosts[i],
                     .location = location,
                     .cluster = clusters[i]});
  }
  return peers;
}

// MPI_Finalize first deletes the attributes of MPI_COMM_SELF. An endpoint is one of them, so it is
// closed by then at the latest, however long its communicator lives.
std::shared_ptr<detail::Endpoint> close_before_finalize(std::shared_ptr<MpiEndpoint> endpoint) {
  using Owner = std::shared_ptr<MpiEndpoint>;
  const auto on_delete = [](MPI_Comm /*self*/, int key, void* value, void* /*extra*/) {
    const std::unique_ptr<Owner> owner{static_cast<Owner*>(value)};
    (*owner)->run_alone([&] { (*owner)->close(); });
    return TUTTI_PMPI(Comm_free_keyval)(&key);
  };
  int key = 0;
  TUTTI_MPI(Comm_create_keyval, never_copy, on_delete, &key, nullptr);
  TUTTI_MPI(Comm_set_attr, MPI_COMM_SELF, key, new Owner{endpoint});
  detail::Endpoint* pointer = endpoint.get();
  return {pointer, [key, owner = std::move(endpoint)](detail::Endpoint* /*unused*/) {
            // Closing waits for the other ranks, which must not hold up the report of an error.
            if (owner->closed() || std::uncaught_exceptions() > 0) return;
            TUTTI_PMPI(Comm_delete_attr)(MPI_COMM_SELF, key);
          }};
}

// A rank that fails skips MPI_Finalize, so that mpirun ends the others.
void finalize_on_success(int status, void* /*unused*/) {
  if (status == 0 && !is_forked_child() && !is_finalized()) TUTTI_PMPI(Finalize)();
}

// Closing waits for the other ranks. A rank that returns a failure from main must not, so a world
// stays open until MPI_Finalize, or until a later connect() finds that all ranks have dropped it.
void keep_until_all_are_done(std::shared_ptr<detail::Context> world) {
  static auto& worlds = *new std::vector<std::shared_ptr<detail::Context>>;
  std::vector<int> dropped;
  dropped.reserve(worlds.size());
  for (const auto& each : worlds) dropped.push_back(each.use_count() == 1 ? 1 : 0);
  if (!worlds.empty())
    TUTTI_MPI(Allreduce, MPI_IN_PLACE, dropped.data(), static_cast<int>(dropped.size()), MPI_INT,
              MPI_MIN, MPI_COMM_WORLD);
  for (std::size_t i = 0; i < worlds.size(); ++i) {
    if (dropped[i] != 0) worlds[i] = nullptr;
  }
  std::erase(worlds, nullptr);
  worlds.push_back(std::move(world));
}

// The progress thread calls MPI whenever it likes, also while the program does.
void require_threads() {
  int provided = 0;
  TUTTI_MPI(Query_thread, &provided);
  if (provided == MPI_THREAD_MULTIPLE) return;
  throw InputError(
      "TUTTI_PROGRESS: a progress thread over MPI needs MPI_Init_thread with MPI_THREAD_MULTIPLE");
}

Communicator join_world(const real::Settings& settings) {
  if (!is_initialized()) {
    int provided = 0;
    TUTTI_MPI(
        Init_thread, nullptr, nullptr,
        settings.progress == detail::Progress::thread ? MPI_THREAD_MULTIPLE : MPI_THREAD_SERIALIZED,
        &provided);
    on_exit(finalize_on_success, nullptr);
  }
  if (is_finalized()) throw InputError("transport mpi cannot be used after MPI_Finalize");
  int size = 0;
  TUTTI_MPI(Comm_size, MPI_COMM_WORLD, &size);
  // A launcher that gives no size still tells a process that it is not the first.
  const bool not_first =
      detail::variable("PMI_ID").value_or(detail::variable("PMIX_RANK").value_or("0")) != "0";
  if (settings.size > 1 ? size != settings.size : size == 1 && not_first) {
    std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> version{};
    int length = 0;
    TUTTI_MPI(Get_library_version, version.data(), &length);
    throw InputError(fmt::format(
        "the launcher started {} ranks, but MPI sees {}: transport mpi needs the mpirun of the MPI "
        "that tutti was built with ({})",
        settings.size > 1 ? std::to_string(settings.size) : "several", size,
        detail::split(detail::split(version.data(), '\n')[0], ',')[0]));
  }
  Communicator world = wrap(MPI_COMM_WORLD, settings);
  keep_until_all_are_done(world.context());
  return world;
}

}  // namespace

int never_copy(MPI_Comm, int, void*, void*, void*, int* copied) {
  *copied = 0;
  return MPI_SUCCESS;
}

Communicator wrap(MPI_Comm comm, const real::Settings& settings, Purpose purpose) {
  if (!is_initialized() || is_finalized()) {
    throw InputError("from_mpi must be called between MPI_Init and MPI_Finalize");
  }
  if (comm == MPI_COMM_NULL) throw InputError("from_mpi was given MPI_COMM_NULL");
  int is_inter = 0;
  TUTTI_MPI(Comm_test_inter, comm, &is_inter);
  if (is_inter != 0) throw InputError("from_mpi was given an intercommunicator");
  if (settings.progress == detail::Progress::thread) require_threads();

  int rank = 0;
  TUTTI_MPI(Comm_rank, comm, &rank);
  require_same(comm, "TUTTI_TUNING", settings.tuning_digest);
  require_same(comm, "TUTTI_STRICT", settings.strict ? "1" : "0");
  if (purpose == Purpose::preload) require_same(comm, "TUTTI_TRANSPORT", settings.transport);
  std::vector<std::string> hosts = gather_texts(comm, host_name());
  std::vector<real::PeerInfo> peers = gather_peers(comm, settings, hosts, rank);
  // MPI does not say which network it uses, so that is taken to be a fast one.
  const bool shares_memory = purpose == Purpose::preload && settings.transport != "mpi";
  const real::Media media{shares_memory ? real::shm_transport.medium : selection::typical_memory,
                          selection::typical_network, selection::typical_adapter,
                          shares_memory ? "shared memory and MPI" : "MPI"};
  auto group = real::group_of(settings, peers, rank, media);

  // Unlike MPI_Comm_dup, a split copies none of the application's attributes.
  MPI_Comm own = MPI_COMM_NULL;
  TUTTI_MPI(Comm_split, comm, 0, rank, &own);
  TUTTI_MPI(Comm_set_errhandler, own, MPI_ERRORS_RETURN);
  std::shared_ptr<MpiEndpoint> endpoint =
      shares_memory ? std::make_shared<MixedEndpoint>(own, real::Roster{rank, {}, std::move(peers)},
                                                      std::move(hosts), settings)
                    : std::make_shared<MpiEndpoint>(own, rank, std::move(hosts),
                                                    /*watchful=*/purpose != Purpose::preload);
  endpoint->strict = settings.strict;
  endpoint->has_own_summary = purpose == Purpose::preload;
  return Communicator{
      detail::world_context(close_before_finalize(std::move(endpoint)), std::move(group), rank,
                            selection::selector_with(settings.tuning), settings.progress)};
}

}  // namespace tutti::mpi

tutti::Communicator tutti::from_mpi(MPI_Comm comm) {
  const real::Settings settings = real::read_settings_within_mpi();
  Communicator wrapped = mpi::wrap(comm, settings);
  if (!settings.record.empty()) detail::record_calls(wrapped, settings.record);
  return wrapped;
}

void tutti_connect_mpi(const tutti::real::Settings& settings,
                       std::optional<tutti::Communicator>& world) {
  world.emplace(tutti::mpi::join_world(settings));
}

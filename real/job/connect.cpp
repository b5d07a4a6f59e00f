#include <cstdlib>
#include <set>
#include <tutti/tutti.hpp>

#include "algorithms/runtime/context.hpp"
#include "algorithms/selection/tuning.hpp"
#include "real/job/environment.hpp"
#include "real/job/link_endpoint.hpp"
#include "real/job/mpi_loader.hpp"

namespace tutti {
namespace {

using real::LinkEndpoint;

/// A job of one rank with nobody to report to. A channel never posts a message to its own rank.
class LoneEndpoint final : public detail::Endpoint {
  void post(detail::Operation& /*operation*/) override { throw Error("there is no other rank"); }
  void detach(detail::Operation& /*operation*/) noexcept override {}
  void progress(bool /*wait*/) override {}
};

/// Lets a program that calls exit() leave its jobs in good order. A forked child has a copy of the
/// endpoints but not their threads, and must leave them alone.
class OpenEndpoints {
 public:
  static std::shared_ptr<LinkEndpoint> open(const real::Settings& settings) {
    static auto& all = *new OpenEndpoints;
    [[maybe_unused]] static const int registered = std::atexit([] { all.leave_all(); });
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

  void leave_all() {
    const std::scoped_lock lock{mutex_};
    for (const auto& [process, endpoint] : entries_) {
      if (process == getpid()) endpoint->leave();
    }
  }

  std::mutex mutex_;
  std::set<Entry> entries_;
};

// The built-in rules do not know the transport. Between two ranks, a message over TCP costs more
// than short segments gain in overlap and in the cache.
std::shared_ptr<const selection::Tuning> tuning_for(const real::Settings& settings) {
  if (settings.tuning || settings.transport != "tcp" || settings.size != 2) return settings.tuning;
  return std::make_shared<const selection::Tuning>(R"(tutti-tuning 1
      ranks 2
      allreduce 0      recursive-doubling
      allreduce 128KiB auto
      allreduce 512KiB segmented-ring:segment=1MiB)",
                                                   "the tuning for two ranks over TCP");
}

Communicator world_of(std::shared_ptr<detail::Endpoint> endpoint, Hierarchy hierarchy, Rank rank,
                      const real::Settings& settings) {
  return Communicator{detail::world_context(std::move(endpoint),
                                            std::make_shared<const Group>(std::move(hierarchy)),
                                            rank, tuning_for(settings))};
}

}  // namespace

Communicator connect(const ConnectOptions& options) {
  return real::connect(real::read_settings(options));
}

Communicator real::connect(const Settings& settings) {
  if (settings.transport == "mpi") return real::connect_over_mpi(settings);
  if (settings.rendezvous.empty()) {
    if (settings.size == 1)
      return world_of(std::make_shared<LoneEndpoint>(), Hierarchy{1}, 0, settings);
    throw InputError(
        "the ranks have nowhere to meet: set TUTTI_RENDEZVOUS to host:port, naming the host of "
        "rank 0 and a free port, or a running `tutti rendezvous`");
  }
  const std::shared_ptr<LinkEndpoint> endpoint = OpenEndpoints::open(settings);
  std::vector<std::string> locations;
  for (const real::PeerInfo& info : endpoint->roster().peers) locations.push_back(info.location);
  return world_of(endpoint, Hierarchy::from_locations(locations), endpoint->roster().rank,
                  settings);
}

}  // namespace tutti

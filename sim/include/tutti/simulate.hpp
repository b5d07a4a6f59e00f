// Runs a user's own program, with real data, in simulated time.
#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <string>
#include <tutti/cluster.hpp>
#include <tutti/communicator.hpp>
#include <tutti/detail/serialise.hpp>
#include <type_traits>
#include <vector>

namespace tutti {

template <class Result>
struct Simulated;

template <>
struct Simulated<void> {
  Seconds seconds;                    ///< until the last rank returned
  std::vector<Seconds> rank_seconds;  ///< when each rank returned or was killed
  std::vector<Rank> killed;           ///< the ranks that did not get to return, in ascending order
};

template <class Result>
struct Simulated : Simulated<void> {
  std::vector<Result> results;  ///< what each rank returned; `Result{}` if it was killed
};

/// Ends a rank as SIGKILL would, unless it has returned by then. None of its code runs again, not
/// even a destructor, and every other rank's current or next call throws CommunicationError.
struct Kill {
  Rank rank = 0;  ///< as numbered at the start
  Seconds time{};
};

struct SimulateOptions {
  /// `call` or `thread`, as a real job would pass to connect(). The default is TUTTI_PROGRESS.
  std::optional<std::string> progress{};
  std::vector<Kill> kills{};
};

namespace detail {
Simulated<std::string> simulate_serialised(const Cluster& cluster, const Job& job,
                                           const std::function<std::string(Communicator&)>& program,
                                           const SimulateOptions& options);
}

/// Calls `program(world)` once for each rank of `job`. Time passes only in tutti's calls and in
/// Communicator::compute.
///
/// The ranks run in one child process: they share its globals, and hand results back only by
/// returning a value that cereal can serialise. A rank's exception or a deadlock is thrown here.
template <class Program>
auto simulate(const Cluster& cluster, const Job& job, const Program& program,
              const SimulateOptions& options = {}) {
  using Result = std::decay_t<std::invoke_result_t<const Program&, Communicator&>>;
  const Simulated<std::string> run = detail::simulate_serialised(
      cluster, job,
      [&](Communicator& world) {
        if constexpr (std::is_void_v<Result>) {
          program(world);
          return std::string{};
        } else {
          return detail::serialise(program(world));
        }
      },
      options);
  Simulated<Result> simulated;
  static_cast<Simulated<void>&>(simulated) = run;
  if constexpr (!std::is_void_v<Result>) {
    for (Rank rank = 0; rank < std::ssize(run.results); ++rank) {
      simulated.results.push_back(std::ranges::binary_search(run.killed, rank)
                                      ? Result{}
                                      : detail::deserialise<Result>(run.results[rank]));
    }
  }
  return simulated;
}

}  // namespace tutti

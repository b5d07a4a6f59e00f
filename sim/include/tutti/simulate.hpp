// Runs a user's own program, with real data, in simulated time.
#pragma once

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
  Seconds seconds;  ///< until the last rank returned
  std::vector<Seconds> rank_seconds;
};

template <class Result>
struct Simulated : Simulated<void> {
  std::vector<Result> results;  ///< what each rank returned
};

/// What a real job would pass to connect(). Whatever is left out comes from the same variable.
struct SimulateOptions {
  std::optional<std::string> progress{};  ///< TUTTI_PROGRESS: `call` or `thread`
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
  simulated.seconds = run.seconds;
  simulated.rank_seconds = run.rank_seconds;
  if constexpr (!std::is_void_v<Result>) {
    for (const std::string& bytes : run.results) {
      simulated.results.push_back(detail::deserialise<Result>(bytes));
    }
  }
  return simulated;
}

}  // namespace tutti

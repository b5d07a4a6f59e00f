// What each rank does in a plan, found by running each of its distinct calls once, with no peers
// and no clock.
#pragma once

#include <deque>
#include <optional>
#include <ranges>

#include "sim/model/hash_chain.hpp"
#include "sim/predict/job_run.hpp"

namespace tutti::sim {

/// An algorithm may never end, and no limit on messages applies here. Following this many
/// operations takes about ten seconds.
inline constexpr std::uint64_t max_outlined_operations = std::uint64_t{1} << 28U;

/// Millions of short lists. A vector would need twice their memory while it grows.
template <class Item>
struct Lists {
  auto operator[](std::size_t list) const {
    return std::ranges::subrange{items.begin() + starts[list], items.begin() + starts[list + 1]};
  }
  void end_list() { starts.push_back(std::ssize(items)); }

  std::deque<Item> items;
  std::vector<std::ptrdiff_t> starts{0};
};

/// Ranks are numbered through all jobs.
struct Outline {
  struct Queue {
    Rank to = 0;
    topology::RouteOptions options;
  };

  /// By rank: a hash of its operations, and of the order in which it awaits them. Peers and send
  /// queues count by their places in the rank's lists, so ranks that differ only in those have one
  /// digest.
  std::vector<topology::HashChain> digests;
  Lists<Rank> peers;    ///< in the order of their first use
  Lists<Queue> queues;  ///< in the order of their first use
  std::uint64_t operations = 0;
};

/// Returns nothing if the ranks have more than `max_digests` different digests, or if what a rank
/// does can depend on times or on what it receives. An algorithm's errors are left for the
/// simulation to find.
std::optional<Outline> outline_of(const Cluster& cluster, std::deque<JobRun>& jobs,
                                  std::size_t ranks, std::size_t max_digests,
                                  const std::function<void(double)>& on_progress);

/// An outline in which each of `ranks` has a list for every call of the job, and then one for all
/// its transfers. The job must be the plan's only one. Throws if a rank has no outline.
Outline outline_by_call(const Cluster& cluster, JobRun& job, std::span<const Rank> ranks);

/// Whether a sample would shorten a pipeline on the first rank, in a plan of one call.
bool has_long_pipeline(const Plan& plan);

}  // namespace tutti::sim

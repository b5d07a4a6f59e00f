// What each rank does in a plan, found by running each of its distinct calls once, with no peers
// and no clock.
#pragma once

#include <bit>
#include <deque>
#include <optional>

#include "sim/model/router.hpp"
#include "sim/predict/job_run.hpp"

namespace tutti::sim {

/// An algorithm may never end, and no limit on messages applies here. These take about ten seconds.
inline constexpr std::uint64_t max_outlined_operations = std::uint64_t{1} << 28U;

/// A list for each rank, in one array.
template <class Item>
struct ListsByRank {
  std::span<const Item> operator[](std::size_t rank) const {
    return std::span{items}.subspan(starts[rank], starts[rank + 1] - starts[rank]);
  }
  void end_list() { starts.push_back(items.size()); }

  std::vector<Item> items;
  std::vector<std::size_t> starts{0};
};

/// A hash of a sequence of values.
struct Digest {
  void add(std::integral auto more) {
    // Without the rotation, two digests that take in each other would become equal.
    value = topology::Chooser::mixed(std::rotl(value, 1) ^ static_cast<std::uint64_t>(more));
  }
  /// Several small numbers cost little more than one.
  void add(std::uint64_t first, std::uint64_t second, std::integral auto... rest) {
    add((first * 0xd1342543de82ef95) + second, rest...);
  }
  void add(double more) { add(std::bit_cast<std::uint64_t>(more)); }

  std::uint64_t value = 0;
};

/// Ranks are numbered through all jobs.
struct Outline {
  struct Queue {
    Rank to = 0;
    topology::RouteOptions options;
  };

  /// By rank, of its operations and of the order in which it awaits them. Peers and send queues
  /// count by their places in the rank's lists, so ranks that differ only in those have one digest.
  std::vector<Digest> digests;
  ListsByRank<Rank> peers;    ///< in the order of their first use
  ListsByRank<Queue> queues;  ///< likewise
  std::uint64_t operations = 0;
};

/// Returns nothing if the ranks have more than `max_digests` different digests, or if what a rank
/// does can depend on times or on what it receives. An algorithm's errors are left for the
/// simulation to find.
std::optional<Outline> outline_of(const Cluster& cluster, std::deque<JobRun>& jobs,
                                  std::size_t ranks, std::size_t max_digests);

}  // namespace tutti::sim

// How an algorithm tells `auto` its likely time. The algorithm lists who sends how much to whom in
// each round, and an Estimator computes the time of that on the job's cluster.
#pragma once

#include <array>
#include <optional>
#include <tutti/algorithm.hpp>
#include <vector>

namespace tutti {

namespace selection {
class Teams;
struct PatternLog;
}  // namespace selection

struct Estimate {
  /// The kinds of resource: a rank's processor, a host's memory or GPU links, the adapters, and the
  /// cables between switches.
  enum Level : std::uint8_t { processor, host, adapter, uplink, levels };

  /// The busy time of the busiest resource. No overlap can make the work take less.
  Seconds bottleneck() const;
  /// The busy time of the busiest resource other than the processors.
  Seconds link_bottleneck() const;
  /// The estimate for `count` repetitions of this work that overlap, at most `window` at a time.
  Estimate pipelined(double count, double window = 1e9) const;

  /// The estimate for two pieces of work in sequence.
  friend Estimate operator+(Estimate first, const Estimate& second) {
    first.time += second.time;
    first.repeats += second.repeats;
    for (std::size_t level = 0; level < levels; ++level) first.busy[level] += second.busy[level];
    return first;
  }
  friend Estimate operator*(double times, Estimate work) {
    work.time = times * work.time;
    work.repeats *= times;
    for (Seconds& each : work.busy) each = times * each;
    return work;
  }

  Seconds time{};
  std::array<Seconds, levels> busy{};  ///< the busy time of the busiest resource of each kind
  /// For the verifier: how often the estimate counts the pattern that is being checked.
  double repeats = 0;
};

/// One message of a pattern.
struct Flow {
  Rank from = 0;
  Rank to = 0;
  double share = 1;      ///< the fraction of the `bytes` that are passed to the Estimator
  int round = 0;         ///< a rank runs its rounds in ascending order
  int adapter = -1;      ///< as for Channel::via; -1 is the rank's own
  bool combines = true;  ///< if false, it is only stored, even with Receipt::combines
};

/// The messages among the ranks of a group. They must depend only on the group and `argument`,
/// because their routes are computed once and cached.
struct Pattern {
  /// Lists the flows for root 0. For another root, all ranks are rotated by that root.
  void (*list)(const Group& group, int argument, std::vector<Flow>& flows) = nullptr;
  int argument = 0;
  /// The flows are a sample of many more, which would spread over all paths.
  bool is_sample = false;
  /// Most flows of a rank go to the same peer, so they use their links one after another.
  bool takes_turns = false;
  /// Replaces `list` for a tree whose shape depends on its root.
  void (*list_from)(const Group& group, Rank root, int argument,
                    std::vector<Flow>& flows) = nullptr;
  /// Every listed flow goes in the other direction, and the last round comes first.
  bool backwards = false;

  friend bool operator==(const Pattern&, const Pattern&) = default;
};

/// What a receiver does with a message.
enum class Receipt : std::uint8_t { stores, combines };

/// Estimates the time of patterns for one call. Flows of the same round share their common links.
class Estimator {
 public:
  Estimator(const selection::Teams& teams, const Shape& shape, double combine_slowdown = 1,
            selection::PatternLog* log = nullptr)
      : teams_(&teams), shape_(&shape), combine_slowdown_(combine_slowdown), log_(log) {}

  const Shape& shape() const { return *shape_; }
  const Group& group() const { return *shape_->group; }
  Rank ranks() const { return shape_->ranks(); }
  /// The size of the whole vector.
  double bytes() const { return static_cast<double>(shape_->size().value); }

  /// The time of the longest path through the pattern's rounds.
  Estimate rounds(Pattern pattern, double bytes, Receipt receipt = Receipt::stores) const;
  /// The time to send all flows at once, `times` times, with no waiting in between.
  Estimate burst(Pattern pattern, double bytes, double times = 1) const;
  /// The steady-state time of one step around the rings that the flows form, with `at_once`
  /// concurrent messages on each flow.
  Estimate ring_step(Pattern rings, double bytes, Receipt receipt, double at_once = 1) const;
  /// The time for one message to pass through all ranks of each ring: from the root or, in a
  /// reduction, to the root.
  Estimate chain(Pattern rings, double bytes, Receipt receipt) const;
  /// The time to copy or to reduce that many bytes within a rank.
  Estimate copy(double bytes) const;
  Estimate combine(double bytes) const;

 private:
  Estimate logged(Estimate estimate, Pattern pattern, double bytes, double times,
                  bool is_chain = false) const;

  const selection::Teams* teams_;
  const Shape* shape_;
  double combine_slowdown_;
  selection::PatternLog* log_;
};

/// Returns `algorithm` with this estimate. `auto` then uses that instead of its `cost`, and also
/// tries other values of its parameters. The verifier compares the patterns with what the algorithm
/// sends.
inline Algorithm with_estimate(EstimateFunction estimate, Algorithm algorithm) {
  algorithm.estimate = estimate;
  return algorithm;
}

}  // namespace tutti

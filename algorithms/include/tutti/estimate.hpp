// How an algorithm tells `auto` what it would cost. It lists who sends how much to whom in each
// round, and an Estimator prices that on the job's cluster.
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
  /// What can be busy: a rank's processor, a host's memory or GPU links, adapters, and the cables
  /// between switches.
  enum Level : std::uint8_t { processor, host, adapter, uplink, levels };

  /// Of the busiest level. No overlap can make the time shorter.
  Seconds bottleneck() const;
  /// The same without the processors.
  Seconds link_bottleneck() const;
  /// `count` such pieces of work that overlap, at most `window` at a time.
  Estimate pipelined(double count, double window = 1e9) const;

  /// One after the other.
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
  std::array<Seconds, levels> busy{};  ///< of the busiest part of each level
  /// For the verifier: how often the estimate counts the pattern that is being checked.
  double repeats = 0;
};

/// One message of a pattern.
struct Flow {
  Rank from = 0;
  Rank to = 0;
  double share = 1;      ///< of the bytes that the pattern is priced for
  int round = 0;         ///< a rank takes its rounds in ascending order
  int adapter = -1;      ///< as for Channel::via; -1 is the rank's own
  bool combines = true;  ///< false: it is only received, also where others are combined
};

/// Messages among the ranks of a group. They must depend on nothing but the group and `argument`,
/// since they are routed once and kept.
struct Pattern {
  /// Lists them for root 0. For another root, every rank is shifted by as much.
  void (*list)(const Group& group, int argument, std::vector<Flow>& flows) = nullptr;
  int argument = 0;
  /// The flows stand for many more, which would spread over all paths.
  bool is_sample = false;
  /// Most flows of a rank go to one peer, and so take turns on their links.
  bool takes_turns = false;
  /// In place of `list`, for a tree whose shape depends on its root.
  void (*list_from)(const Group& group, Rank root, int argument,
                    std::vector<Flow>& flows) = nullptr;
  /// Every listed flow goes in the other direction, and the last round comes first.
  bool backwards = false;

  friend bool operator==(const Pattern&, const Pattern&) = default;
};

/// What a receiver does with a message.
enum class Receipt : std::uint8_t { stores, combines };

/// Prices patterns for one call. Flows of a round share the links that they have in common.
class Estimator {
 public:
  Estimator(const selection::Teams& teams, const Shape& shape, double combine_slowdown = 1,
            selection::PatternLog* log = nullptr)
      : teams_(&teams), shape_(&shape), combine_slowdown_(combine_slowdown), log_(log) {}

  const Shape& shape() const { return *shape_; }
  const Group& group() const { return *shape_->group; }
  Rank ranks() const { return shape_->ranks(); }
  /// Of the whole vector.
  double bytes() const { return static_cast<double>(shape_->size().value); }

  /// The longest path through the pattern's rounds.
  Estimate rounds(Pattern pattern, double bytes, Receipt receipt = Receipt::stores) const;
  /// All flows at once, `times` over, with no waiting in between.
  Estimate burst(Pattern pattern, double bytes, double times = 1) const;
  /// One of many steps round the rings that the flows form, with `at_once` messages on each flow.
  Estimate ring_step(Pattern rings, double bytes, Receipt receipt, double at_once = 1) const;
  /// One message along each of those rings, through all ranks: from the root or, in a reduction, to
  /// it.
  Estimate chain(Pattern rings, double bytes, Receipt receipt) const;
  /// Work within a rank.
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

// The one Selector: it prices every candidate on the job's network, and takes the fastest.
#pragma once

#include <tutti/registry.hpp>

#include "algorithms/selection/teams.hpp"

namespace tutti::selection {

/// A gain of less than this is not worth more messages.
inline constexpr double worthwhile_gain = 1.02;

struct Ranked {
  const Choice* choice = nullptr;  ///< it lasts as long as the program
  Estimate estimate{};
};

/// Chooses for the phases of a composed algorithm, among those that are not composed. A composition
/// tries many sizes, so the winners at powers of two are kept, and only those compete in between.
class PhaseSelector {
 public:
  explicit PhaseSelector(std::vector<Teams::Team> teams) : teams_(std::move(teams)) {}

  const Teams& teams() const { return teams_; }
  /// The shape's group is the largest of the teams.
  Ranked select(const Shape& shape) const;

 private:
  const Ranked& winner_at(Collective collective, int power) const;

  Teams teams_;
  mutable std::array<std::vector<Ranked>, all_collectives.size()> winners_;
};

/// Returns nothing if the algorithm states no cost, or excludes this choice from `auto`.
std::optional<Estimate> estimate_of(const Choice& choice, const Teams& teams, const Shape& shape);

/// Like select_algorithm, for a call whose elements are a container's partitions. No rank knows
/// their sizes, so the whole vector is assumed to have 1 MiB.
Selection select_for_partitions(Shape shape);

/// The choice as text, with the parameters that it leaves to `auto` written out.
std::string spelled_out(const Choice& choice, const Shape& shape);

}  // namespace tutti::selection

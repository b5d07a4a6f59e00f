#include "algorithms/selection/selector.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <limits>

#include "algorithms/selection/candidates.hpp"

namespace tutti::selection {
namespace {

enum class Scope : std::uint8_t { call, phase, unknown_sizes };

// Phases of more than 2³⁴ bytes take the winner at that size.
constexpr int max_power = 34;
constexpr Rank large_job = 256;
// Estimates within 0.2% tie, and the first listed wins.
constexpr double min_lead = 1.002;
// A composed algorithm must lead by 3%.
constexpr double composed_margin = 1.03;
// Merging containers runs at a few hundred MB/s, about this many times slower than arithmetic.
constexpr double merge_slowdown = 30;

// Estimates every candidate for one call, and keeps the best two.
class Contest {
 public:
  Contest(const Teams& teams, const Shape& shape, Scope scope)
      : estimator_(teams, shape, scope == Scope::unknown_sizes ? merge_slowdown : 1),
        scope_(scope) {
    for (const Candidate& candidate : candidates_for(shape.collective)) {
      if (may_enter(candidate)) enter(candidate);
    }
  }

  Ranked best;
  Ranked runner_up;  // the best of the other algorithms

 private:
  static Seconds time_of(const Ranked& ranked) {
    return ranked.choice != nullptr ? ranked.estimate.time
                                    : Seconds{std::numeric_limits<double>::infinity()};
  }

  // A composition is the best of many estimates, and so more likely to be one that is too low.
  static Seconds rating_of(const Ranked& ranked) {
    const bool composed =
        ranked.choice != nullptr && ranked.choice->algorithm().spell_out != nullptr;
    return (composed ? composed_margin : 1) * time_of(ranked);
  }

  bool may_enter(const Candidate& candidate) const {
    const Shape& shape = estimator_.shape();
    const Algorithm& algorithm = candidate.choice.algorithm();
    // A plug-in must not change the bits of reproducible calls.
    if (shape.reproducible && reduces(shape.collective) &&
        !(algorithm.hints.pairs_like_doubling && detail::is_built_in(algorithm)))
      return false;
    if (scope_ != Scope::call && algorithm.spell_out != nullptr) return false;
    if (scope_ == Scope::unknown_sizes && !candidate.by_segment.empty()) return false;
    // Teams and segments differ in their shapes, and a plug-in might refuse any one of those.
    return scope_ == Scope::call || algorithm.refusal == nullptr || detail::is_built_in(algorithm);
  }

  Ranked price(const Choice& choice) const {
    if (!choice.refusal(estimator_.shape()).empty()) return {};
    if (estimator_.ranks() == 1) return {&choice};
    const Algorithm& algorithm = choice.algorithm();
    const std::optional<Estimate> estimate = estimate_function_of(algorithm)(estimator_, choice);
    return estimate ? Ranked{&choice, *estimate} : Ranked{};
  }

  // As segments get shorter, the time falls and then rises. It also jumps once, where messages stop
  // needing a handshake, so the search ends only at the second rise.
  Ranked with_best_segment(const Candidate& candidate, Ranked fastest) const {
    constexpr int max_setbacks = 2;
    int setbacks = 0;
    Seconds before = time_of({});
    for (const auto& [segment, choice] : candidate.by_segment) {
      if (static_cast<double>(segment.value) >= 2 * estimator_.bytes()) continue;
      const Ranked tried = price(choice);
      const bool adds_messages = fastest.choice != &candidate.choice ||
                                 segment.value <= candidate.choice.number("segment") ||
                                 candidate.choice.number("segment") == 0;
      if ((adds_messages ? worthwhile_gain : 1) * time_of(tried) < time_of(fastest))
        fastest = tried;
      if (time_of(tried) > worthwhile_gain * std::exchange(before, time_of(tried)) &&
          ++setbacks == max_setbacks)
        break;
    }
    return fastest;
  }

  void enter(const Candidate& candidate) {
    Ranked entrant = price(candidate.choice);
    if (entrant.choice == nullptr) return;
    // Segments hide waiting, but take no bytes off any link.
    if (worthwhile_gain * entrant.estimate.link_bottleneck() <
        time_of(scope_ == Scope::phase ? best : runner_up))
      entrant = with_best_segment(candidate, entrant);
    const bool is_variant =
        best.choice != nullptr && &best.choice->algorithm() == &entrant.choice->algorithm();
    if (best.choice == nullptr || min_lead * rating_of(entrant) < rating_of(best)) {
      if (!is_variant) runner_up = best;
      best = entrant;
    } else if (!is_variant && min_lead * time_of(entrant) < time_of(runner_up)) {
      runner_up = entrant;
    }
  }

  Estimator estimator_;
  Scope scope_;
};

Selection selection_for(const Shape& shape, Scope scope) {
  const Teams& teams = Teams::of(*shape.group);
  const Contest contest{teams, shape, scope};
  const Choice& choice = *contest.best.choice;
  if (shape.ranks() == 1) return {choice, "there is one rank, so nothing is sent"};
  std::string reason = fmt::format("this algorithm is estimated at {} on {}",
                                   to_string(contest.best.estimate.time), teams.network().source());
  if (const Ranked& rival = contest.runner_up; rival.choice != nullptr) {
    reason += fmt::format(", and the runner-up, {}, at {}", rival.choice->text(),
                          to_string(rival.estimate.time));
    if (rival.estimate.time < contest.best.estimate.time)
      reason += ", which is too small a lead to rely on";
  } else {
    reason += ", and no other algorithm serves this call";
  }
  if (const std::string whole = spelled_out(choice, shape); whole != choice.text())
    reason += "; in full it is " + whole;
  if (scope == Scope::unknown_sizes)
    reason +=
        fmt::format("; ranks cannot know the size, so {} is assumed", to_string(shape.size()));
  return {choice, std::move(reason)};
}

}  // namespace

const Ranked& PhaseSelector::winner_at(Collective collective, int power) const {
  std::vector<Ranked>& winners = winners_[static_cast<std::size_t>(collective)];
  const auto find = [&](int each) {
    const Shape shape{collective, &teams_.largest(), std::size_t{1} << each};
    winners[each] = Contest{teams_, shape, Scope::phase}.best;
  };
  if (winners.empty()) {
    winners.resize(max_power + 1);
    // In a large job, routing the patterns costs far more than estimating every size. So all sizes
    // are done now, which keeps later calls quick.
    for (int each = 0; teams_.largest().job().size() >= large_job && each <= max_power; ++each)
      find(each);
  }
  if (winners[power].choice == nullptr) find(power);
  return winners[power];
}

Ranked PhaseSelector::select(const Shape& shape) const {
  const std::uint64_t size =
      std::clamp<std::uint64_t>(shape.size().value, 1, std::uint64_t{1} << max_power);
  const Ranked& below = winner_at(shape.collective, static_cast<int>(std::bit_width(size)) - 1);
  const Ranked& above = winner_at(shape.collective, static_cast<int>(std::bit_width(size - 1)));
  const Estimator on{teams_, shape};
  const auto price = [&](const Ranked& known) {
    const EstimateFunction estimate = estimate_function_of(known.choice->algorithm());
    return Ranked{known.choice, estimate(on, *known.choice).value_or(known.estimate)};
  };
  const Ranked first = price(above);
  if (below.choice == above.choice || !below.choice->refusal(shape).empty()) return first;
  return std::ranges::min({first, price(below)}, {},
                          [](const Ranked& each) { return each.estimate.time; });
}

std::optional<Estimate> estimate_of(const Choice& choice, const Teams& teams, const Shape& shape) {
  if (shape.ranks() == 1) return Estimate{};
  return estimate_function_of(choice.algorithm())({teams, shape}, choice);
}

Selection select_for_partitions(Shape shape) {
  constexpr std::uint64_t assumed_size = 1 << 20;
  shape.element_size = {std::max<std::uint64_t>(1, assumed_size / std::max(shape.count, 1UL))};
  return selection_for(shape, Scope::unknown_sizes);
}

std::string spelled_out(const Choice& choice, const Shape& shape) {
  const auto spell_out = choice.algorithm().spell_out;
  return spell_out != nullptr ? spell_out(shape, choice) : choice.text();
}

}  // namespace tutti::selection

namespace tutti {

Selection select_algorithm(const Shape& shape) {
  if (shape.collective != Collective::alltoall || shape.equal_blocks)
    return selection::selection_for(shape, selection::Scope::call);
  constexpr Bytes assumed_block{64 << 10};
  Shape assumed = shape;
  assumed.count = shape.ranks();
  assumed.element_size = assumed_block;
  return selection::selection_for(assumed, selection::Scope::unknown_sizes);
}

}  // namespace tutti

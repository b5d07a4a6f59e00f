#include "verify/search.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "algorithms/base/text.hpp"
#include "verify/choices.hpp"
#include "verify/claims.hpp"
#include "verify/count_sweep.hpp"
#include "verify/shrink.hpp"

namespace tutti::verify {
namespace {

constexpr std::size_t max_schedules_enumerated = 5000;
constexpr Rank max_ranks_enumerated = 8;
// Timing-dependent algorithms get the large counts only up to this many ranks.
constexpr Rank max_timed_ranks_swept = 3;
// The only one of `large_ranks` on which variants are checked.
constexpr Rank large_ranks_of_variants = 67;
constexpr Rank max_ranks_in_all_variants = 12;

constexpr double max_extra_operations = 1 << 15;

// Runs cases of one choice, and keeps the tally.
class Search {
 public:
  Search(const Choice& choice, const Scope& scope, const std::function<void(const Case&)>& announce)
      : choice_(choice), scope_(scope), announce_(announce), samples_(choice.algorithm().samples) {}

  /// Throws the first Failure, but only keeps a false claim, in case a wrong result follows.
  void check_ranks(Rank ranks, Density density) {
    Prover prover{choice_, ranks, scope_.seed};
    std::vector<Case> cases = cases_for(choice_, ranks, scope_, density);
    if (scope_.counts.empty() && !samples_.counts.empty()) {
      Scope declared = scope_;
      declared.counts = samples_.counts;
      declared.element_sizes.resize(std::max<std::size_t>(1, scope_.element_sizes.size()),
                                    {usual_element_size});
      const std::vector<Case> first = cases_for(choice_, ranks, declared, density);
      cases.insert(cases.begin(), first.begin(), first.end());
    }
    std::optional<Case> timed;
    for (Case what : cases) {
      if (scope_.counts.empty() && ranks > small_ranks) shorten_to_budget(prover, what);
      if (!prove(prover, what) && !timed) timed = what;
    }
    run_sweep(prover, CountSweep{choice_, ranks, scope_, density});
    if (!timed) return;
    std::vector<Case> few = cases_for(choice_, ranks, scope_, std::min(density, Density::sparse));
    if (std::ranges::count(few, *timed) == 0) few.push_back(*timed);
    for (const Case& what : few) {
      announce_(what);
      if (!prover.refusal(what).empty() || is_known_too_large(prover, what)) continue;
      try {
        if (!prover.prove(what)) explore(prover, what);
      } catch (const TooManyOperations&) {
        note_too_large(what);
      }
    }
  }

  void check_cases(const std::vector<Case>& cases, bool explains) {
    Prover prover{choice_, cases.back().ranks, scope_.seed, explains};
    for (const Case& what : cases) {
      if (!prove(prover, what)) explore(prover, what);
    }
  }

  /// The verdict is `untested` if no case that moves data between ranks could be run.
  Findings finish() {
    Report& report = findings.report;
    if (!has_moved_data_ && !refusal_to_move_.empty()) {
      report.verdict = Verdict::untested;
      report.refusal = refusal_to_move_;
    }
    return std::move(findings);
  }

  Findings findings;

 private:
  /// A lower bound, by the stated cost: each message is a send and a receive.
  double stated_operations(Prover& prover, const Case& what) const {
    const Cost cost = stated_cost(choice_, what, prover.world(what.hosts));
    return (2 * cost.messages) + cost.copies;
  }

  /// On many ranks, each segment can take p² operations. So a count that the verifier chose itself
  /// is halved until the case takes at most a few times the operations of a single element.
  void shorten_to_budget(Prover& prover, Case& what) const {
    if (what.count <= 1 || std::ranges::count(samples_.counts, what.count) > 0) return;
    Case shortest = what;
    shortest.count = 1;
    const double budget = max_extra_operations + (2 * stated_operations(prover, shortest));
    while (what.count > 1 && stated_operations(prover, what) > budget) what.count /= 2;
  }

  /// Avoids running a case only to reach the limit on operations. A single rank may also loop over
  /// billions of segments without posting any, and so never reach it. The stated cost is trusted
  /// only for the user's counts, because the verifier's own counts are used to check that cost.
  bool is_known_too_large(Prover& prover, const Case& what) const {
    const auto limit = static_cast<double>(max_operations_on(what.ranks));
    const std::size_t segment = smallest_size_in(choice_);
    if (what.ranks > 1) return !scope_.counts.empty() && stated_operations(prover, what) > limit;
    return segment != 0 && what.count / std::max<std::size_t>(1, segment / what.element_size) >
                               max_operations_on(1);
  }

  void note_too_large(const Case& what) {
    ++findings.report.too_large;
    operations_ = max_operations_on(what.ranks);
    note_not_run(what, fmt::format("the case of {} is too large: it takes over {} operations",
                                   describe(what, choice_.algorithm().collective, scope_.seed),
                                   detail::with_commas(operations_)));
  }

  void note_not_run(const Case& what, std::string reason) {
    if (moves_data(what) && refusal_to_move_.empty()) refusal_to_move_ = reason;
    findings.report.refusal = std::move(reason);
  }

  void run_sweep(Prover& prover, CountSweep sweep) {
    for (const Case& what : sweep.cases()) {
      announce_(what);
      sweep.run_if_affordable(what, prover.world(what.hosts),
                              [&] { return run_swept_case(prover, what); });
    }
  }

  /// Returns the number of operations that the case took.
  std::size_t run_swept_case(Prover& prover, Case what) {
    // A form of the call that is refused must not leave a gap.
    if (!prover.refusal(what).empty()) what.per_rank_counts = false;
    operations_ = 0;
    if (!prove(prover, what) && what.ranks <= max_timed_ranks_swept) explore(prover, what);
    return operations_;
  }

  bool moves_data(const Case& what) const {
    return what.ranks > 1 &&
           (what.count > 0 || choice_.algorithm().collective == Collective::barrier);
  }

  /// Returns false if the case depends on timing, and so has to be explored.
  bool prove(Prover& prover, const Case& what) {
    announce_(what);
    if (std::string refusal = prover.refusal(what); !refusal.empty()) {
      ++findings.report.refused;
      note_not_run(what, std::move(refusal));
      return true;
    }
    try {
      if (is_known_too_large(prover, what)) throw TooManyOperations{};
      const auto inspect = [&](const Group& world, const Trace& trace) {
        inspect_run(what, world, trace);
      };
      if (!prover.prove(what, inspect)) return false;
    } catch (const TooManyOperations&) {
      note_too_large(what);
      return true;
    } catch (const Failure& failure) {
      if (!is_false_claim(failure.kind)) throw;
      findings.failure = failure;
    }
    count(what, Verdict::proved);
    return true;
  }

  void inspect_run(const Case& what, const Group& world, const Trace& trace) {
    operations_ = trace.entries.size();
    // The check for hidden state takes one rank of each case, in rotation. If the user lists the
    // counts, there are few cases, so it takes more.
    const auto turn = static_cast<Rank>(findings.report.cases % what.ranks);
    std::vector<Rank> ranks{turn};
    if (!scope_.counts.empty())
      ranks = sorted_set<Rank>({turn, 0, std::min(1, what.ranks - 1), what.root, what.ranks - 1});
    for (const Rank rank : ranks) findings.behaviours.push_back(behaviour_of(trace, what, rank));
    if (findings.failure) return;
    check_cost(choice_, world, what, trace);
    check_patterns(choice_, world, what, trace);
    check_repetition(choice_, world, what, trace);
  }

  void explore(Prover& prover, const Case& what) {
    Report& report = findings.report;
    const bool enumerates = report.sampled_from == 0 && what.ranks <= max_ranks_enumerated;
    Coverage coverage;
    try {
      coverage = prover.explore(
          what, {enumerates ? max_schedules_enumerated : 0, scope_.samples, scope_.seed});
    } catch (const TooManyOperations&) {
      return note_too_large(what);
    }
    operations_ = coverage.operations;
    report.schedules += coverage.schedules;
    if (!coverage.exhaustive && report.sampled_from == 0) report.sampled_from = what.ranks;
    count(what, coverage.exhaustive ? Verdict::exhaustive : Verdict::sampled);
  }

  void count(const Case& what, Verdict verdict) {
    Report& report = findings.report;
    ++report.cases;
    report.verdict = std::max(report.verdict, verdict);
    report.ranks.push_back(what.ranks);
    report.counts.push_back(what.count);
    report.element_sizes.push_back({what.element_size});
    has_moved_data_ = has_moved_data_ || moves_data(what);
  }

  const Choice& choice_;
  const Scope& scope_;
  const std::function<void(const Case&)>& announce_;
  const Samples& samples_;
  std::size_t operations_ = 0;  // of the last case
  bool has_moved_data_ = false;
  std::string refusal_to_move_;
};

std::map<Rank, Density> rank_counts(const Choice& choice, const Scope& scope,
                                    CaseSelection selection) {
  const Density density = selection.density;
  std::map<Rank, Density> counts;
  for (const Rank ranks : scope.ranks)
    counts[ranks] = density == Density::dense || ranks <= small_ranks ? density : Density::few;
  if (!counts.empty()) return counts;
  for (const Rank ranks : large_ranks) {
    if (density == Density::dense || ranks == large_ranks_of_variants) counts[ranks] = Density::few;
  }
  const std::uint64_t turn = detail::stable_hash(choice.text()) >> 32U;
  for (Rank ranks = 1; ranks <= small_ranks; ++ranks) {
    if (ranks <= max_ranks_in_all_variants || (turn + ranks) % selection.stride == 0)
      counts[ranks] = density;
  }
  for (const Rank ranks : choice.algorithm().samples.ranks) counts[ranks] = density;
  return counts;
}

template <class Check>
std::optional<Failure> failure_in(Search search, const Check& check) {
  try {
    check(search);
  } catch (const Failure& failure) {
    return failure;
  }
  return search.findings.failure;
}

}  // namespace

bool is_false_claim(std::string_view kind) {
  return kind == "false-cost" || kind == "false-pattern" || kind == "false-repetition";
}

Findings search(const Choice& choice, const Scope& scope, CaseSelection selection,
                const std::function<void(const Case&)>& announce) {
  const std::map<Rank, Density> plan = rank_counts(choice, scope, selection);
  Search first{choice, scope, announce};
  try {
    for (const auto& [ranks, each] : plan) first.check_ranks(ranks, each);
  } catch (const Failure& failure) {
    ++first.findings.report.cases;
    first.findings.failure = failure;
  }
  Findings findings = first.finish();
  if (!findings.failure) return findings;

  const auto replay = [&](const std::vector<Case>& cases, bool explains) {
    return failure_in({choice, scope, announce},
                      [&](Search& again) { again.check_cases(cases, explains); });
  };
  const Scope unlisted{.seed = scope.seed};
  const Attempts attempts{[&](const std::vector<Case>& cases) { return replay(cases, false); },
                          [&](Rank ranks) -> std::optional<Failure> {
                            if (plan.contains(ranks) && scope.counts.empty()) return std::nullopt;
                            return failure_in({choice, unlisted, announce}, [&](Search& again) {
                              again.check_ranks(ranks, selection.density);
                            });
                          }};
  const Failure small = shrink(*findings.failure, attempts, choice.algorithm().samples.counts);
  findings.failure = replay(small.cases, true).value_or(small);
  return findings;
}

}  // namespace tutti::verify

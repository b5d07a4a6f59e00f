#include "verify/search.hpp"

#include <algorithm>
#include <tutti/samples.hpp>

#include "algorithms/base/text.hpp"
#include "verify/claims.hpp"
#include "verify/ladder.hpp"
#include "verify/shrink.hpp"

namespace tutti::verify {
namespace {

constexpr std::size_t max_schedules_enumerated = 5000;
constexpr Rank max_ranks_enumerated = 8;
// A steered case takes many schedules, so its ladder is climbed only where they are few.
constexpr Rank max_steered_ranks_on_ladder = 3;
// With settings other than the named ones, only this many ranks are among the large counts.
constexpr Rank large_ranks_of_variants = 67;
constexpr Rank max_ranks_unshared = 12;

// Runs cases of one choice, and keeps the tally.
class Search {
 public:
  Search(const Choice& choice, const Scope& scope, const std::function<void(const Case&)>& announce)
      : choice_(choice),
        scope_(scope),
        announce_(announce),
        samples_(samples_of(choice.algorithm())) {}

  /// These throw the first Failure that is more than a false claim.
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
    std::optional<Case> steered;
    for (const Case& what : cases) {
      if (!prove(prover, what) && !steered) steered = what;
    }
    climb(prover, Ladder{choice_, ranks, scope_, density});
    if (!steered) return;
    std::vector<Case> few = cases_for(choice_, ranks, scope_, std::min(density, Density::sparse));
    if (std::ranges::count(few, *steered) == 0) few.push_back(*steered);
    for (const Case& what : few) {
      announce_(what);
      if (prover.refusal(what).empty() && !prover.prove(what)) explore(prover, what);
    }
  }

  void check_cases(const std::vector<Case>& cases, bool explains) {
    Prover prover{choice_, cases.back().ranks, scope_.seed, explains};
    for (const Case& what : cases) {
      if (!prove(prover, what)) explore(prover, what);
    }
  }

  /// Untested if it refused all cases that would have moved data between ranks.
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
  void climb(Prover& prover, Ladder ladder) {
    for (const Case& rung : ladder.rungs()) {
      announce_(rung);
      ladder.run_if_affordable(rung, prover.world(rung.hosts),
                               [&] { return run_rung(prover, rung); });
    }
  }

  /// Gives the operations that it took.
  std::size_t run_rung(Prover& prover, Case rung) {
    // A form of the call that is refused must not leave a gap.
    if (!prover.refusal(rung).empty()) rung.per_rank_counts = false;
    operations_ = 0;
    if (!prove(prover, rung) && rung.ranks <= max_steered_ranks_on_ladder) explore(prover, rung);
    return operations_;
  }

  bool moves_data(const Case& what) const {
    return what.ranks > 1 &&
           (what.count > 0 || choice_.algorithm().collective == Collective::barrier);
  }

  /// False if timing steers the case, which then has to be explored.
  bool prove(Prover& prover, const Case& what) {
    announce_(what);
    if (std::string refusal = prover.refusal(what); !refusal.empty()) {
      ++findings.report.refused;
      if (moves_data(what) && refusal_to_move_.empty()) refusal_to_move_ = refusal;
      findings.report.refusal = std::move(refusal);
      return true;
    }
    try {
      const auto inspect = [&](const Group& world, const Trace& trace) {
        inspect_run(what, world, trace);
      };
      if (!prover.prove(what, inspect)) return false;
    } catch (const Failure& failure) {
      if (!is_false_claim(failure.kind)) throw;
      findings.failure = failure;
    }
    count(what, Verdict::proved);
    return true;
  }

  void inspect_run(const Case& what, const Group& world, const Trace& trace) {
    operations_ = trace.steps.size();
    // One rank in each case, and each in turn. Where the user lists the cases, more.
    const auto turn = static_cast<Rank>(findings.report.cases % what.ranks);
    std::vector<Rank> ranks{turn};
    if (!scope_.counts.empty())
      ranks = sorted_set<Rank>({turn, 0, std::min(1, what.ranks - 1), what.root, what.ranks - 1});
    for (const Rank rank : ranks) findings.conducts.push_back(conduct_of(trace, what, rank));
    if (findings.failure) return;
    check_cost(choice_, world, what, trace);
    check_repetition(choice_, world, what, trace);
  }

  void explore(Prover& prover, const Case& what) {
    Report& report = findings.report;
    const bool enumerates = report.sampled_from == 0 && what.ranks <= max_ranks_enumerated;
    const Coverage coverage = prover.explore(
        what, {enumerates ? max_schedules_enumerated : 0, scope_.samples, scope_.seed});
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
  Samples samples_;
  std::size_t operations_ = 0;  // of the last case
  bool has_moved_data_ = false;
  std::string refusal_to_move_;
};

std::map<Rank, Density> rank_counts(const Choice& choice, const Scope& scope, Share share) {
  const Density density = share.density;
  std::map<Rank, Density> counts;
  for (const Rank ranks : scope.ranks) counts[ranks] = density;
  if (!counts.empty()) return counts;
  for (const Rank ranks : large_ranks) {
    if (density == Density::dense || ranks == large_ranks_of_variants) counts[ranks] = Density::few;
  }
  const std::uint64_t turn = detail::stable_hash(choice.text()) >> 32U;
  for (Rank ranks = 1; ranks <= small_ranks; ++ranks) {
    if (ranks <= max_ranks_unshared || (turn + ranks) % share.stride == 0) counts[ranks] = density;
  }
  for (const Rank ranks : samples_of(choice.algorithm()).ranks) counts[ranks] = density;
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
  return kind == "false-cost" || kind == "false-repetition";
}

Findings search(const Choice& choice, const Scope& scope, Share share,
                const std::function<void(const Case&)>& announce) {
  const std::map<Rank, Density> plan = rank_counts(choice, scope, share);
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
                              again.check_ranks(ranks, share.density);
                            });
                          }};
  const Failure small = shrink(*findings.failure, attempts, samples_of(choice.algorithm()).counts);
  findings.failure = replay(small.cases, true).value_or(small);
  return findings;
}

}  // namespace tutti::verify

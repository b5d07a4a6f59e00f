#include "verify/search.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "verify/prover.hpp"

namespace tutti::verify {
namespace {

constexpr std::size_t max_schedules_enumerated = 5000;
constexpr Rank max_ranks_enumerated = 8;
// Shrinking tries every value up to these, and halves the larger ones.
constexpr Rank small_ranks = 32;
constexpr std::size_t small_counts = 256;

void count_case(Report& report, Verdict verdict) {
  ++report.cases;
  report.verdict = std::max(report.verdict, verdict);
}

class Search {
 public:
  Search(const Choice& choice, const Scope& scope, const std::function<void(const Case&)>& announce)
      : choice_(choice), scope_(scope), announce_(announce) {}

  /// Adds to `report`, and throws the first Failure.
  void check_ranks(Rank ranks, const Scope& scope, Report& report) const {
    Prover prover{choice_, ranks, scope.seed};
    std::optional<Case> steered;
    for (const Case& what : cases_for(choice_, ranks, scope, false)) {
      if (!prove(prover, what, report) && !steered) steered = what;
    }
    if (!steered) return;
    std::vector<Case> few = cases_for(choice_, ranks, scope, true);
    if (std::ranges::count(few, *steered) == 0) few.push_back(*steered);
    for (const Case& what : few) {
      if (Report ignored; !prove(prover, what, ignored)) explore(prover, what, report);
    }
  }

  Failure shrink(Failure failure) const {
    failure = with_fewest_ranks(std::move(failure));
    for (std::vector<Case> before; before != failure.cases;) {
      before = failure.cases;
      for (std::size_t i = 0; i < failure.cases.size(); ++i) simplify(failure, i);
    }
    return replay(failure.cases, true).value_or(failure);
  }

 private:
  /// False if timing steers the case, which then has to be explored.
  bool prove(Prover& prover, const Case& what, Report& report) const {
    announce_(what);
    if (std::string refusal = prover.refusal(what); !refusal.empty()) {
      report.refusal = std::move(refusal);
      return true;
    }
    if (!prover.prove(what)) return false;
    count_case(report, Verdict::proved);
    return true;
  }

  void explore(Prover& prover, const Case& what, Report& report) const {
    const bool enumerates = report.sampled_from == 0 && what.ranks <= max_ranks_enumerated;
    const Coverage coverage = prover.explore(
        what, {enumerates ? max_schedules_enumerated : 0, scope_.samples, scope_.seed});
    report.schedules += coverage.schedules;
    if (!coverage.exhaustive && report.sampled_from == 0) report.sampled_from = what.ranks;
    count_case(report, coverage.exhaustive ? Verdict::exhaustive : Verdict::sampled);
  }

  std::optional<Failure> replay(const std::vector<Case>& cases, bool draws = false) const {
    Prover prover{choice_, cases.back().ranks, scope_.seed, draws};
    try {
      Report ignored;
      for (const Case& what : cases) {
        if (!prove(prover, what, ignored)) explore(prover, what, ignored);
      }
    } catch (const Failure& failure) {
      return failure;
    }
    return std::nullopt;
  }

  // Below the scope's rank counts too: the smallest case is the easiest to understand.
  Failure with_fewest_ranks(Failure failure) const {
    const Rank known = failure.cases.back().ranks;
    std::vector<Rank> fewer;
    for (Rank ranks = known / 2; ranks > small_ranks; ranks /= 2) fewer.push_back(ranks);
    for (Rank ranks = std::min(known - 1, small_ranks); ranks > 0; --ranks) fewer.push_back(ranks);
    Report ignored;
    for (auto ranks = fewer.rbegin(); ranks != fewer.rend(); ++ranks) {
      try {
        check_ranks(*ranks, {.seed = scope_.seed}, ignored);
      } catch (const Failure& smaller) {
        if (smaller.kind == failure.kind) return smaller;
      }
      std::vector<Case> alike = failure.cases;
      for (Case& what : alike) what = with_ranks(what, *ranks);
      if (adopt(failure, alike)) break;
    }
    return failure;
  }

  static Case with_ranks(Case what, Rank ranks) {
    what.ranks = ranks;
    what.root = std::min(what.root, ranks - 1);
    return what;
  }

  /// Replaces the failure if `cases` fail in the same way.
  bool adopt(Failure& failure, const std::vector<Case>& cases) const {
    std::optional<Failure> other = replay(cases);
    if (!other || other->kind != failure.kind) return false;
    failure = std::move(*other);
    return true;
  }

  void simplify(Failure& failure, std::size_t i) const {
    const Case start = failure.cases[i];
    const auto try_with = [&]<class T>(T Case::* member, T value) {
      std::vector<Case> cases = failure.cases;
      if (i >= cases.size() || cases[i].*member <= value) return true;
      cases[i].*member = value;
      return adopt(failure, cases);
    };
    for (const auto form : {&Case::out_of_place, &Case::per_rank_counts, &Case::ordered}) {
      try_with(form, false);
    }
    for (int hosts = 0; !try_with(&Case::hosts, static_cast<Hosts>(hosts));) ++hosts;
    for (Rank root = 0; !try_with(&Case::root, root);) ++root;
    for (std::size_t count = 0; count <= small_counts; ++count) {
      if (try_with(&Case::count, count)) return;
    }
    for (std::size_t passes = small_counts, fails = start.count; passes + 1 < fails;) {
      const std::size_t middle = passes + ((fails - passes) / 2);
      (try_with(&Case::count, middle) ? fails : passes) = middle;
    }
  }

  const Choice& choice_;
  const Scope& scope_;
  const std::function<void(const Case&)>& announce_;
};

template <class Field>
std::string values_in(const std::vector<Case>& cases, const Field& field) {
  const auto first = field(cases.front());
  const auto last = field(cases.back());
  return first == last ? fmt::format("{}", first) : fmt::format("{},{}", first, last);
}

}  // namespace

Counterexample counterexample_of(const Choice& choice, const Scope& scope,
                                 const std::vector<Case>& cases, std::string kind,
                                 std::string_view what) {
  const Collective collective = choice.algorithm().collective;
  const Case& last = cases.back();
  std::string replay = fmt::format(
      "tutti verify {} --algorithms {} --ranks {} --counts {} --hosts {}", name_of(collective),
      choice.text(), last.ranks, values_in(cases, [](const Case& each) { return each.count; }),
      values_in(cases, [](const Case& each) { return hosts_names[static_cast<int>(each.hosts)]; }));
  if (has_root(collective)) replay += fmt::format(" --root {}", last.root);
  if (scope.seed != Scope{}.seed) replay += fmt::format(" --seed {}", scope.seed);
  if (scope.samples != Scope{}.samples) replay += fmt::format(" --samples {}", scope.samples);
  const std::size_t colon = choice.text().find(':');
  const std::string settings =
      colon == std::string::npos ? "" : choice.text().substr(colon + 1) + ", ";
  return {.fault = std::move(kind),
          .ranks = last.ranks,
          .count = last.count,
          .text = fmt::format("{}{}: {}", settings, describe(last, collective, scope.seed), what),
          .replay = std::move(replay),
          .dot = {}};
}

Report search(const Choice& choice, const Scope& scope,
              const std::function<void(const Case&)>& announce) {
  const Search search{choice, scope, announce};
  Report report{.variants = 1};
  try {
    for (const Rank ranks : scope.ranks) search.check_ranks(ranks, scope, report);
  } catch (const Failure& first) {
    const Failure failure = search.shrink(first);
    count_case(report, Verdict::failed);
    report.counterexample =
        counterexample_of(choice, scope, failure.cases, failure.kind, failure.text);
    report.counterexample->dot = failure.dot;
  }
  return report;
}

}  // namespace tutti::verify

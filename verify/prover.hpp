// Checks one choice of algorithm at one rank count, case by case.
#pragma once

#include <map>
#include <tuple>

#include "verify/results.hpp"
#include "verify/symbolic/execution.hpp"

namespace tutti::verify {

/// Thrown by Prover::prove and Prover::explore.
struct Failure {
  std::string kind;
  std::string text;  ///< what goes wrong, then a line for each operation involved
  /// The one that fails comes last. Before it is the one that it disagrees with, if any.
  std::vector<Case> cases;
  std::string dot{};
};

class Prover {
 public:
  /// A failure gets a graph and the history of a wrong element only with `explains`.
  Prover(const Choice& choice, Rank ranks, std::uint64_t seed, bool explains = false);

  const Group& world(Hosts hosts) { return groups_.of(hosts); }

  /// Why the algorithm cannot serve a case; empty if it can.
  std::string refusal(const Case& what);

  /// One run that holds for every timing. Returns false if the algorithm depends on timing.
  /// `inspect` is given the run, and may throw a Fault. Throws TooManyOperations for a case that is
  /// too large.
  using Inspect = std::function<void(const Group& world, const Trace& trace)>;
  bool prove(const Case& what, const Inspect& inspect = {});
  /// Runs under many schedules.
  Coverage explore(const Case& what, const Effort& effort);

 private:
  using Outcome = std::vector<Intervals>;  // by rank

  /// `earlier` is the outcome under another schedule.
  Outcome run(const Case& what, TimingSchedule* schedule, const Outcome* earlier,
              const Inspect& inspect);
  std::vector<RankOutput> execute(const Case& what, const Specification& specification,
                                  Execution& execution);
  void check_same_bits(const RankOutput& result, const Intervals& other, std::string_view trait,
                       std::string_view where) const;
  void check_reproducible(const Case& what, const RankOutput& result, std::vector<Case>& involved);
  Failure failure_of(const Fault& fault, const Trace& trace, std::vector<Case> cases) const;

  const Choice* choice_;
  Collective collective_;
  Traits traits_;
  std::uint64_t seed_;
  bool explains_;
  Terms terms_;
  JobGroups groups_;

  struct Precedent {
    TermId term = unwritten;
    Case what;
  };
  std::map<std::tuple<Rank, bool, Rank>, Precedent> precedents_;  // by root, operator and rank
};

}  // namespace tutti::verify

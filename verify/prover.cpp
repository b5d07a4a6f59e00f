#include "verify/prover.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "verify/choices.hpp"
#include "verify/runaway.hpp"
#include "verify/symbolic/happens_before.hpp"
#include "verify/symbolic/history.hpp"

namespace tutti::verify {
namespace {

constexpr std::size_t max_entries_drawn = 20000;
constexpr std::size_t max_entries_listed = 12;

void check_barrier(const Trace& trace) {
  if (const std::optional<Overtaking> found = find_overtaking(trace)) {
    throw Fault{"early-exit", fmt::format("rank {} can leave the barrier before rank {} enters it",
                                          found->leaves, found->enters)};
  }
}

std::vector<EntryId> last_write(const RankOutput& result, std::size_t offset) {
  const EntryId writer = result.memory->last_writer(result.first + offset);
  return writer == no_entry ? std::vector<EntryId>{} : std::vector{writer};
}

bool runs_schedule(const Choice& choice) {
  return std::ranges::any_of(
      choices_in(choice), [](const Choice* each) { return each->algorithm().schedule != nullptr; });
}

}  // namespace

Prover::Prover(const Choice& choice, Rank ranks, std::uint64_t seed, bool explains)
    : choice_(&choice),
      collective_(choice.algorithm().collective),
      traits_(traits_of(choice)),
      seed_(seed),
      explains_(explains),
      // MSCCL has only operators for which a + b and b + a have the same bits.
      terms_(ranks, /*sorts_operands=*/runs_schedule(choice)),
      groups_(ranks, seed) {}

std::string Prover::refusal(const Case& what) {
  return choice_->refusal(Specification{collective_, what}.shape(groups_.of(what.hosts)));
}

bool Prover::prove(const Case& what, const Inspect& inspect) {
  try {
    run(what, nullptr, nullptr, inspect);
    return true;
  } catch (const NeedsSchedule&) {
    return false;
  }
}

Coverage Prover::explore(const Case& what, const Effort& effort) {
  std::optional<Outcome> earlier;
  std::size_t operations = 0;
  const auto count = [&](const Group& /*world*/, const Trace& trace) {
    operations += trace.entries.size();
  };
  Coverage coverage = verify::explore(effort, [&](TimingSchedule& schedule) {
    earlier = run(what, &schedule, earlier ? &*earlier : nullptr, count);
  });
  coverage.operations = operations;
  return coverage;
}

std::vector<RankOutput> Prover::execute(const Case& what, const Specification& specification,
                                        Execution& execution) {
  // A schedule has to fill its own block too, so that is checked like the others.
  const bool writes_own_block =
      collective_ == Collective::allgather && choice_->algorithm().schedule != nullptr;
  std::vector<RankOutput> results;
  const auto start = [&](Channel channel) {
    return specification.task(channel, *choice_, [&](const BufferLayout& layout) {
      const Slice buffer = execution.add_buffer(layout.name, layout.size);
      Memory& memory = Execution::memory_of(buffer);
      memory.fill(layout.contribution_first, layout.contribution_size, channel.rank(),
                  layout.read_only && !(writes_own_block && layout.result_first));
      if (layout.result_first) results.push_back({channel.rank(), &memory, *layout.result_first});
      return buffer;
    });
  };
  try {
    execution.run(start);
  } catch (const TooManyOperations&) {
    check_for_runaway(*choice_, groups_.of(what.hosts), what, execution.trace());
    throw;
  }
  for (RankOutput& result : results) {
    const std::vector<Expected> expected = specification.result_of(result.rank);
    std::size_t count = 0;
    for (const Expected& each : expected) count += each.count;
    result.runs = result.memory->load(result.first, count);
    check_result(result, expected, what.ordered, terms_);
  }
  if (collective_ == Collective::barrier) check_barrier(execution.trace());
  return results;
}

void Prover::check_same_bits(const RankOutput& result, const Intervals& other,
                             std::string_view trait, std::string_view where) const {
  zip(result.runs, other,
      [&](std::size_t offset, std::size_t count, const Interval& a, const Interval& b) {
        if (a.term == b.term) return;
        throw Fault{"false-trait",
                    fmt::format("{} is claimed, but {} hold {}, against {} {}", trait,
                                result.place(offset, count), terms_.to_text(a.term),
                                terms_.to_text(b.term), where),
                    last_write(result, offset)};
      });
}

// An element's place depends on the count, so all places must hold the same term.
void Prover::check_reproducible(const Case& what, const RankOutput& result,
                                std::vector<Case>& involved) {
  if (result.runs.empty()) return;
  const Rank rank = collective_ == Collective::reduce_scatter ? 0 : result.rank;
  const Precedent& precedent =
      precedents_.try_emplace({what.root, what.ordered, rank}, Precedent{result.runs[0].term, what})
          .first->second;
  if (std::ranges::all_of(result.runs,
                          [&](const Interval& run) { return run.term == precedent.term; })) {
    return;
  }
  std::string where = "in other elements";
  if (precedent.what != what) {
    involved.insert(involved.begin(), precedent.what);
    where = "with " + describe(precedent.what, collective_, seed_);
  }
  check_same_bits(result, {{~std::size_t{0}, precedent.term}}, "reproducible", where);
}

Prover::Outcome Prover::run(const Case& what, TimingSchedule* schedule, const Outcome* earlier,
                            const Inspect& inspect) {
  const Group& world = groups_.of(what.hosts);
  const Specification specification{collective_, what};
  Execution execution{world, specification.element(), terms_, schedule};
  std::vector<Case> involved{what};
  try {
    const std::vector<RankOutput> results = execute(what, specification, execution);
    Outcome outcome;
    for (const RankOutput& result : results) {
      if (!reduces(collective_)) break;
      if (traits_.same_bits_on_every_rank && collective_ == Collective::allreduce) {
        check_same_bits(result, results[0].runs, "same_bits_on_every_rank", "on rank 0");
      }
      if (traits_.same_bits_in_every_run && earlier != nullptr) {
        check_same_bits(result, (*earlier)[result.rank], "same_bits_in_every_run",
                        "under another schedule");
      }
      if (traits_.reproducible) check_reproducible(what, result, involved);
      outcome.push_back(result.runs);
    }
    if (inspect) inspect(world, execution.trace());
    return outcome;
  } catch (const Fault& fault) {
    throw failure_of(fault, execution.trace(), std::move(involved));
  }
}

Failure Prover::failure_of(const Fault& fault, const Trace& trace, std::vector<Case> cases) const {
  std::vector<EntryId> entries = fault.entries;
  if (explains_ && fault.element) {
    entries = history_of(fault, trace, max_entries_listed);
  } else if (entries.size() == 1 && trace.entries[entries[0]].partner != no_entry &&
             !trace.entries[entries[0]].sends()) {
    // A receive is often wrong because of what was sent.
    entries.insert(entries.begin(), trace.entries[entries[0]].partner);
  }
  Failure failure{fault.kind, fault.what, std::move(cases)};
  for (std::size_t i = 0; i < std::min(entries.size(), max_entries_listed); ++i) {
    failure.text += fmt::format("\n  {}: rank {}: {}", trace.site_of(entries[i]),
                                trace.rank_of(entries[i]), trace.action_of(entries[i]));
  }
  if (entries.size() > max_entries_listed) {
    failure.text += fmt::format("\n  and {} more", entries.size() - max_entries_listed);
  }
  if (explains_ && trace.entries.size() <= max_entries_drawn) failure.dot = to_dot(trace, entries);
  return failure;
}

}  // namespace tutti::verify

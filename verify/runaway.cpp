#include "verify/runaway.hpp"

#include <fmt/core.h>

#include "verify/isolation.hpp"

namespace tutti::verify {
namespace {

// A rank that runs alone records nothing, so this many operations take a second or two.
constexpr std::size_t max_operations_alone = std::size_t{1} << 25U;

// Work is counted in elements, so cutting a vector into more segments does not add to it.
double work_of(std::size_t count) { return static_cast<double>(std::max<std::size_t>(1, count)); }

// Enough for a rank to exchange the whole vector, and many empty messages, 64 times with every
// other.
double max_work_of_rank(Collective collective, const Case& what) {
  const double ranks = what.ranks;
  const double elements = work_of(what.count) * (has_blocks(collective) ? 2 * ranks : 1);
  return 65536 + (64 * ranks * (elements + ranks + 64));
}

}  // namespace

void check_for_runaway(const Choice& choice, const Group& world, const Case& what,
                       const Trace& trace) {
  if (choice.algorithm().schedule) return;  // it has no loops
  std::vector<double> work(what.ranks);
  for (EntryId id = 0; id < trace.entries.size(); ++id)
    work[trace.rank_of(id)] += work_of(trace.entries[id].count);
  const auto busiest = static_cast<Rank>(std::ranges::max_element(work) - work.begin());
  const double limit = max_work_of_rank(choice.algorithm().collective, what);

  double work_alone = 0;
  if (work[busiest] <= limit) {
    const RankBehaviour so_far = behaviour_of(trace, what, busiest);
    const auto count = [&](const detail::Operation& operation) {
      work_alone += work_of(operation.data.count);
      if (work_alone > limit) throw CannotGoOn{};
    };
    run_alone({&choice, &world, what, busiest, max_operations_alone, so_far.words, nullptr, count});
  }
  if (std::max(work[busiest], work_alone) <= limit) return;
  auto last = static_cast<EntryId>(trace.entries.size() - 1);
  while (trace.rank_of(last) != busiest) --last;
  throw Fault{
      "runaway",
      fmt::format("there is no end after {} operations, and rank {} handles over {:.0f} elements",
                  trace.entries.size() - 1, busiest, limit),
      {last}};
}

}  // namespace tutti::verify

#include "verify/results.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace tutti::verify {
namespace {

// `rank 0's contribution`, or `the contributions of ranks 0, 2, 3`.
std::string contributions_of(const std::vector<Rank>& ranks) {
  constexpr std::size_t max_listed = 8;
  if (ranks.size() == 1) return fmt::format("rank {}'s contribution", ranks.front());
  std::string text = fmt::format("the contributions of ranks {}", ranks.front());
  for (std::size_t i = 1; i < std::min(ranks.size(), max_listed); ++i) {
    text += fmt::format(", {}", ranks[i]);
  }
  if (ranks.size() > max_listed) text += fmt::format(" and {} more", ranks.size() - max_listed);
  return text;
}

// The fault's text continues `elements [2,4)`. It names the operation that made the mistake, if
// that is known.
Fault diagnose(const Interval& run, const Expected& expected, const Terms& terms) {
  if (run.term == unwritten) return {"unwritten-output", "are never written"};
  const Term& term = terms[run.term];
  if (!term.aligned) {
    return {"wrong-element",
            "combine elements from different places in the vector",
            {terms.first_to_make(run.term, [&](TermId part) { return !terms[part].aligned; })}};
  }
  const std::map<Rank, int> times = terms.contributions(run.term);
  std::vector<Rank> missing;
  std::vector<Rank> foreign;
  for (Rank rank = expected.low; rank <= expected.high; ++rank) {
    if (!times.contains(rank)) missing.push_back(rank);
  }
  for (const auto& [rank, count] : times) {
    if (rank < expected.low || rank > expected.high) foreign.push_back(rank);
  }
  if (!foreign.empty()) {
    return {"wrong-source",
            fmt::format("hold {}, {}", contributions_of(foreign),
                        missing.empty() ? "too" : "and not " + contributions_of(missing))};
  }
  const auto repeated = std::ranges::find_if(times, [](const auto& t) { return t.second > 1; });
  if (repeated != times.end()) {
    const Rank rank = repeated->first;
    const auto repeats = [&](TermId part) { return terms.contributions(part)[rank] > 1; };
    return {"counted-twice",
            fmt::format("hold {} more than once: {}", contributions_of({rank}),
                        terms.to_text(run.term)),
            {terms.first_to_make(run.term, repeats)}};
  }
  if (!missing.empty())
    return {
        .kind = "missing", .what = "lack " + contributions_of(missing), .lacks = missing.front()};
  if (run.element != expected.element) {
    return {"wrong-element", fmt::format("come from the input's element {} on, not from {} on",
                                         run.element, expected.element)};
  }
  return {"wrong-order",
          fmt::format("hold {}, but keeps_order claims rank order", terms.to_text(run.term)),
          {terms.first_to_make(run.term, [&](TermId part) { return !terms[part].in_order; })}};
}

}  // namespace

std::string RankOutput::place(std::size_t offset, std::size_t count) const {
  return fmt::format("rank {}, elements [{},{})", rank, first + offset, first + offset + count);
}

void check_result(const RankOutput& result, const std::vector<Expected>& expected, bool ordered,
                  Terms& terms) {
  std::optional<Fault> without_entry;
  zip(result.runs, expected,
      [&](std::size_t offset, std::size_t count, const Interval& run, const Expected& wanted) {
        const Term& term = terms[run.term];
        if (run.term != unwritten && term.aligned && run.element == wanted.element &&
            term.low == wanted.low && term.high == wanted.high &&
            (ordered ? term.in_order : terms.is_complete(run.term))) {
          return;
        }
        Fault fault = diagnose(run, wanted, terms);
        fault.what = fmt::format("{} {}", result.place(offset, count), fault.what);
        const EntryId writer = result.memory->last_writer(result.first + offset);
        if (fault.entries.empty() && writer != no_entry) fault.entries = {writer};
        fault.rank = result.rank;
        fault.element = result.first + offset;
        if (run.term != unwritten && writer == no_entry) fault.what += "; no operation writes them";
        // Prefer a fault that names an operation: these elements' data may have gone to later ones.
        if (!fault.entries.empty()) throw fault;
        if (!without_entry) without_entry = fault;
      });
  if (without_entry) throw Fault{*without_entry};
}

}  // namespace tutti::verify

#include "verify/symbolic/terms.hpp"

#include <algorithm>

namespace tutti::verify {
namespace {
constexpr std::size_t max_text_length = 100;
}

void extend(Intervals& runs, const Interval& run) {
  if (run.count == 0) return;
  if (!runs.empty() && runs.back().term == run.term &&
      runs.back().element + runs.back().count == run.element) {
    runs.back().count += run.count;
  } else {
    runs.push_back(run);
  }
}

Terms::Terms(Rank ranks, bool sorts_operands) : sorts_operands_(sorts_operands), terms_(1) {
  for (Rank rank = 0; rank < ranks; ++rank) terms_.push_back({.low = rank, .high = rank});
}

TermId& Terms::entry_for(const Term& term) {
  // Most terms are used once, so the first use is kept with the operand, where it is in the cache.
  TermId& first = terms_[std::max(term.left, term.right)].first_use;
  const Term& known = terms_[first];
  if (first == unwritten ||
      (known.left == term.left && known.right == term.right && known.aligned == term.aligned)) {
    return first;
  }
  return other_uses_[(std::uint64_t{term.left} << 33U) | (std::uint64_t{term.right} << 1U) |
                     (term.aligned ? 1U : 0U)];
}

Intervals Terms::combine(const Intervals& left, const Intervals& right, EntryId origin) {
  Intervals result;
  zip(left, right, [&](std::size_t /*offset*/, std::size_t count, Interval a, Interval b) {
    if (sorts_operands_ && a.term > b.term) std::swap(a, b);
    const Term& x = terms_[a.term];
    const Term& y = terms_[b.term];
    const Term term{.left = a.term,
                    .right = b.term,
                    .low = std::min(x.low, y.low),
                    .high = std::max(x.high, y.high),
                    .in_order = x.in_order && y.in_order && x.high + 1 == y.low,
                    .aligned = x.aligned && y.aligned && a.element == b.element};
    TermId& id = entry_for(term);
    if (id == unwritten) {
      id = static_cast<TermId>(terms_.size());
      terms_.push_back(term);
    }
    terms_[id].origin = origin;
    extend(result, {count, id, a.element});
  });
  return result;
}

std::map<Rank, int> Terms::contributions(TermId id) const {
  // A term is younger than its operands, so each is reached by all its paths before it is opened.
  std::map<Rank, int> times;
  std::map<TermId, int, std::greater<>> open{{id, 1}};
  while (!open.empty()) {
    const auto [youngest, paths] = *open.begin();
    open.erase(open.begin());
    const Term& term = terms_[youngest];
    if (term.left == unwritten) {
      times[term.low] = paths;
      continue;
    }
    for (const TermId operand : {term.left, term.right}) {
      open[operand] = std::min(2, open[operand] + paths);
    }
  }
  return times;
}

bool Terms::is_complete(TermId id) {
  const Term& term = terms_[id];
  if (term.in_order) return true;
  const auto [entry, is_new] = complete_.try_emplace(id);
  if (is_new) {
    const std::map<Rank, int> times = contributions(id);
    entry->second = std::ssize(times) == term.high - term.low + 1 &&
                    std::ranges::all_of(times, [](const auto& each) { return each.second == 1; });
  }
  return entry->second;
}

void Terms::write(TermId id, std::string& text) const {
  const Term& term = terms_[id];
  if (text.size() > max_text_length + 2) return;
  if (term.left == unwritten) {
    text += "x" + std::to_string(term.low);
    return;
  }
  text += '(';
  write(term.left, text);
  text += " + ";
  write(term.right, text);
  text += ')';
}

std::string Terms::to_text(TermId id) const {
  std::string text;
  write(id, text);
  if (text.size() > max_text_length + 2) return text.substr(1, max_text_length) + "...";
  return text.starts_with('(') ? text.substr(1, text.size() - 2) : text;
}

}  // namespace tutti::verify

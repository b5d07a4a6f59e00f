// What an element holds: a tree of contributions. Equal trees have one id, and equal ids mean equal
// bits.
#pragma once

#include <deque>
#include <map>
#include <tutti/slice.hpp>
#include <unordered_map>

#include "verify/symbolic/fault.hpp"

namespace tutti::verify {

using TermId = std::uint32_t;
inline constexpr TermId unwritten = 0;

/// Neighbouring elements with one term, made of the inputs' elements from `element` on.
struct Interval {
  std::size_t count = 0;
  TermId term = unwritten;
  std::size_t element = 0;

  friend bool operator==(const Interval&, const Interval&) = default;
};
using Intervals = std::vector<Interval>;

/// Appends, and merges with the last run if it continues that.
void extend(Intervals& runs, const Interval& run);

/// Calls `visit(offset, count, a, b)` for each stretch over which neither list changes.
template <class Left, class Right, class Visit>
void zip(const std::vector<Left>& left, const std::vector<Right>& right, const Visit& visit) {
  Left a{};
  Right b{};
  for (std::size_t i = 0, j = 0, offset = 0;;) {
    while (a.count == 0 && i < left.size()) a = left[i++];
    while (b.count == 0 && j < right.size()) b = right[j++];
    const std::size_t count = std::min(a.count, b.count);
    if (count == 0) return;
    visit(offset, count, a, b);
    offset += count;
    a.count -= count;
    b.count -= count;
    a.element += count;
    b.element += count;
  }
}

struct Term {
  TermId left = unwritten;  ///< unwritten for a rank's own contribution
  TermId right = unwritten;
  Rank low = 0;
  Rank high = 0;
  bool in_order = true;          ///< ranks low to high, once each, from left to right
  bool aligned = true;           ///< all operands come from the same element of their inputs
  EntryId origin = no_entry;     ///< the last operation that made it
  TermId first_use = unwritten;  ///< the first term of which it is the younger operand
};

class Terms {
 public:
  /// With `sorts_operands`, a + b and b + a are one term.
  explicit Terms(Rank ranks, bool sorts_operands = false);

  static TermId contribution(Rank rank) { return static_cast<TermId>(rank) + 1; }
  const Term& operator[](TermId id) const { return terms_[id]; }

  Intervals combine(const Intervals& left, const Intervals& right, EntryId origin);

  /// How often each rank contributes: 1, or 2 for more than once.
  std::map<Rank, int> contributions(TermId id) const;
  /// Whether every rank from its lowest to its highest contributes exactly once.
  bool is_complete(TermId id);

  /// The operation that made the smallest part of a term for which `is_bad(part)` holds.
  template <class Predicate>
  EntryId first_to_make(TermId id, const Predicate& is_bad) const {
    while (terms_[id].left != unwritten) {
      const Term& term = terms_[id];
      if (!is_bad(term.left) && !is_bad(term.right)) break;
      id = is_bad(term.left) ? term.left : term.right;
    }
    return terms_[id].origin;
  }

  /// As in `(x0 + x1) + x2`; long ones are cut short.
  std::string to_text(TermId id) const;

 private:
  /// Where the id of such a term is kept; `unwritten` if there is none yet.
  TermId& entry_for(const Term& term);
  void write(TermId id, std::string& text) const;

  bool sorts_operands_;
  std::deque<Term> terms_;
  std::unordered_map<std::uint64_t, TermId> other_uses_;
  std::unordered_map<TermId, bool> complete_;
};

}  // namespace tutti::verify

#include "verify/shrink.hpp"

#include <ranges>

namespace tutti::verify {
namespace {

// Every value up to these is tried, and larger ones are halved.
constexpr Rank max_ranks_tried = 256;
constexpr std::size_t max_count_tried = 256;
constexpr std::size_t max_count_tried_on_many_ranks = 4;

class Shrinker {
 public:
  Shrinker(Failure first, const Attempts& attempts)
      : failure(std::move(first)), attempts_(attempts) {}

  // Below the scope's rank counts too: the smallest case is the easiest to understand.
  void lower_ranks() {
    const Rank known = failure.cases.back().ranks;
    std::vector<Rank> fewer;
    for (Rank ranks = known / 2; ranks > max_ranks_tried; ranks /= 2) fewer.push_back(ranks);
    for (Rank ranks = std::min(known - 1, max_ranks_tried); ranks > 0; --ranks)
      fewer.push_back(ranks);
    for (const Rank ranks : std::views::reverse(fewer)) {
      if (ranks <= small_ranks && adopt(attempts_.ranks(ranks))) return;
      std::vector<Case> alike = failure.cases;
      for (Case& what : alike) {
        what.ranks = ranks;
        what.root = std::min(what.root, ranks - 1);
      }
      if (adopt(attempts_.cases(alike))) return;
    }
  }

  void simplify_call(std::size_t i) {
    for (const auto form : {&Case::out_of_place, &Case::per_rank_counts, &Case::ordered})
      lower(i, form, false);
    for (int hosts = 0; !lower(i, &Case::hosts, static_cast<Hosts>(hosts));) ++hosts;
    for (Rank root = 0; !lower(i, &Case::root, root);) ++root;
    if (i < failure.cases.size() && failure.cases[i].element_size != usual_element_size)
      change(i, &Case::element_size, usual_element_size);
  }

  void lower_count(std::size_t i) {
    const Case start = failure.cases[i];
    std::size_t passes =
        start.ranks <= small_ranks ? max_count_tried : max_count_tried_on_many_ranks;
    for (std::size_t count = 0; count <= passes; ++count) {
      if (lower(i, &Case::count, count)) return;
    }
    for (std::size_t fails = start.count; passes + 1 < fails;) {
      const std::size_t middle = passes + ((fails - passes) / 2);
      (lower(i, &Case::count, middle) ? fails : passes) = middle;
    }
  }

  Failure failure;

 private:
  bool adopt(std::optional<Failure> other) {
    if (!other || other->kind != failure.kind) return false;
    failure = std::move(*other);
    return true;
  }

  template <class T>
  bool change(std::size_t i, T Case::* member, T value) {
    std::vector<Case> cases = failure.cases;
    cases[i].*member = value;
    return adopt(attempts_.cases(cases));
  }

  /// True once case `i` has that value or a lower one.
  template <class T>
  bool lower(std::size_t i, T Case::* member, T value) {
    return i >= failure.cases.size() || failure.cases[i].*member <= value ||
           change(i, member, value);
  }

  const Attempts& attempts_;
};

}  // namespace

Failure shrink(Failure failure, const Attempts& attempts,
               const std::vector<std::size_t>& kept_counts) {
  Shrinker shrinker{std::move(failure), attempts};
  const std::vector<Case>& cases = shrinker.failure.cases;
  shrinker.lower_ranks();
  for (std::vector<Case> before; before != cases;) {
    before = cases;
    for (std::size_t i = 0; i < cases.size(); ++i) {
      shrinker.simplify_call(i);
      if (i < cases.size() && std::ranges::count(kept_counts, cases[i].count) == 0)
        shrinker.lower_count(i);
    }
  }
  return shrinker.failure;
}

}  // namespace tutti::verify

#include "verify/cases.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <tutti/element.hpp>

#include "algorithms/base/random.hpp"
#include "verify/choices.hpp"

namespace tutti::verify {
namespace {

constexpr Rank max_ranks_in_full = 8;
constexpr Rank max_ranks_spelt_out = 16;
constexpr std::size_t long_vector = (std::size_t{1} << 20U) + 1;

std::vector<std::size_t> edge_counts(const Choice& choice, std::size_t ranks) {
  const Collective collective = choice.algorithm().collective;
  // Long enough for what depends on the size: over two segments a rank, if it has a segment size.
  const std::size_t segment = smallest_size_in(choice);
  const std::size_t elements = std::max<std::size_t>(1, segment / usual_element_size);
  const std::size_t longest =
      segment == 0 ? long_vector : (std::min(elements, long_vector) * ((2 * ranks) + 3)) + 1;
  if (has_blocks(collective)) return sorted_set<std::size_t>({0, 1, 2, 5, (longest / ranks) + 1});
  return sorted_set<std::size_t>({0, 1, 2, ranks - 1, ranks, ranks + 1, (3 * ranks) + 2, longest});
}

std::vector<Rank> roots_for(Rank ranks, const Scope& scope) {
  std::vector<Rank> roots = scope.roots;
  if (roots.empty()) {
    roots = {0, 1, ranks / 2, ranks - 1};
    for (Rank root = 0; root < ranks && ranks <= max_ranks_in_full; ++root) roots.push_back(root);
  }
  std::erase_if(roots, [&](Rank root) { return root >= ranks; });
  return sorted_set(roots);
}

std::vector<Case> forms_of(const Algorithm& algorithm) {
  std::vector<Case> forms{{}};
  const auto vary = [&](bool Case::* member) {
    for (Case form : std::vector{forms}) {
      form.*member = true;
      forms.push_back(form);
    }
  };
  if (algorithm.collective != Collective::barrier) vary(&Case::out_of_place);
  if (has_blocks(algorithm.collective)) vary(&Case::per_rank_counts);
  if (reduces(algorithm.collective) && algorithm.traits.keeps_order) vary(&Case::ordered);
  return forms;
}

struct Axis {
  std::size_t length = 1;
  bool crossed = false;
};

// Every combination of the crossed axes. The other axes rotate, so that each of their values
// occurs.
template <std::size_t N>
std::vector<std::array<std::size_t, N>> points_on(const std::array<Axis, N>& axes, Rank seed) {
  std::size_t total = 1;
  for (const Axis& axis : axes) total *= axis.crossed ? axis.length : 1;
  for (const Axis& axis : axes) total = std::max(total, axis.length);
  std::vector<std::array<std::size_t, N>> points(total);
  for (std::size_t a = 0, stride = 1; a < N; ++a) {
    const std::vector<std::size_t> turns = detail::shuffled<std::size_t>(total, seed, a);
    for (std::size_t i = 0; i < total; ++i) {
      points[i][a] = (axes[a].crossed ? i / stride : turns[i]) % axes[a].length;
    }
    if (axes[a].crossed) stride *= axes[a].length;
  }
  return points;
}

// The values of everything but the count.
struct CaseValues {
  CaseValues(const Algorithm& algorithm, Rank ranks, const Scope& scope)
      : forms(forms_of(algorithm)),
        roots(has_root(algorithm.collective) ? roots_for(ranks, scope) : std::vector{0}) {
    for (Case& form : forms) form.ranks = ranks;
    for (const std::string& name : scope.hosts) hosts.push_back(parse_hosts(name));
    for (std::size_t i = 0; i < hosts_names.size() && scope.hosts.empty(); ++i) {
      hosts.push_back(static_cast<Hosts>(i));
    }
    for (const Bytes size : scope.element_sizes) sizes.push_back(size.value);
    if (sizes.empty()) sizes.assign(element_sizes.begin(), element_sizes.end());
  }

  Case at(const std::array<std::size_t, 5>& point, const std::vector<std::size_t>& counts) const {
    Case what = forms[point[0]];
    what.root = roots[point[1]];
    what.hosts = hosts[point[2]];
    what.count = counts[point[3]];
    what.element_size = sizes[point[4]];
    return what;
  }

  std::vector<Case> forms;
  std::vector<Rank> roots;
  std::vector<Hosts> hosts;
  std::vector<std::size_t> sizes;
};

template <class Item>
std::string list_of(Rank ranks, const Item& item) {
  std::string text;
  for (Rank rank = 0; rank < ranks; ++rank) text += fmt::format(" {}", item(rank));
  return text;
}

}  // namespace

Bytes parse_element_size(std::string_view text) {
  const bool is_size = !text.empty() && std::isdigit(static_cast<unsigned char>(text[0])) != 0;
  return is_size ? parse_bytes(text) : Bytes{element_of(parse_type(text)).size};
}

std::size_t Case::block(Rank owner, Rank receiver) const {
  if (!per_rank_counts) return count;
  // In place, an alltoall sends to each rank as much as it receives from it.
  const std::size_t a = out_of_place ? owner : std::max(owner, receiver);
  const std::size_t b = out_of_place ? receiver : std::min(owner, receiver);
  const std::array<std::size_t, 5> lengths{count, 2 * count, 0, (count + 1) / 2,
                                           (2 * count) - (count / 2)};
  return lengths[(a + (2 * b) + (a / 5) + ranks) % lengths.size()];
}

std::string describe(const Case& what, Collective collective, std::uint64_t seed) {
  const auto counted = [](std::size_t n, std::string_view noun) {
    return fmt::format("{} {}{}", n, noun, n == 1 ? "" : "s");
  };
  const bool spelt_out = what.ranks <= max_ranks_spelt_out;
  std::string text = counted(what.ranks, "rank");
  if (!what.per_rank_counts) {
    if (collective != Collective::barrier) text += ", " + counted(what.count, "element");
    if (has_blocks(collective)) text += " a block";
  } else if (spelt_out && collective != Collective::alltoall) {
    text += ", blocks of" + list_of(what.ranks, [&](Rank rank) { return what.block(rank); });
  } else {
    text += fmt::format(", blocks of 0 to {} elements", 2 * what.count);
  }
  if (has_root(collective)) text += fmt::format(", root {}", what.root);
  if (what.hosts != Hosts::separate && spelt_out) {
    const Hierarchy hierarchy = hierarchy_of(what.hosts, what.ranks, seed);
    text +=
        ", on hosts" + list_of(what.ranks, [&](Rank rank) { return hierarchy.domain(0, rank); });
  } else if (what.hosts != Hosts::separate) {
    text += fmt::format(", hosts '{}'", hosts_names[static_cast<std::size_t>(what.hosts)]);
  }
  if (what.element_size != usual_element_size)
    text += fmt::format(", {} B an element", what.element_size);
  if (what.out_of_place) text += ", out of place";
  if (what.ordered) text += ", not commutative";
  return text;
}

std::vector<Case> cases_for(const Choice& choice, Rank ranks, const Scope& scope, Density density) {
  const Algorithm& algorithm = choice.algorithm();
  CaseValues all{algorithm, ranks, scope};
  if (all.roots.empty()) return {};
  std::vector<std::size_t> counts =
      scope.counts.empty() ? edge_counts(choice, ranks) : sorted_set(scope.counts);
  if (algorithm.collective == Collective::barrier) counts = {0};
  if (density == Density::few && scope.counts.empty() && counts.size() > 3)
    counts = {1, counts.end()[-2], counts.back()};
  // So many ranks on one host would only multiply the channels.
  if (density == Density::few && scope.hosts.empty()) std::erase(all.hosts, Hosts::shared);
  // The other element sizes come with the sweep of counts.
  if (scope.counts.empty() && scope.element_sizes.empty()) all.sizes = {usual_element_size};

  const bool is_pinned = !scope.counts.empty() && !scope.hosts.empty();
  const auto is_within = [&](Rank if_light, Rank if_dense) {
    return density >= Density::light && ranks <= (density == Density::light ? if_light : if_dense);
  };
  const bool in_full = is_pinned || is_within(3, max_ranks_in_full);
  const bool in_pairs = is_within(max_ranks_in_full, small_ranks);
  const std::array axes{
      Axis{all.forms.size(), in_full}, Axis{all.roots.size(), in_full || !scope.roots.empty()},
      Axis{all.hosts.size(), in_pairs || !scope.hosts.empty()},
      Axis{counts.size(), in_pairs || density == Density::few || !scope.counts.empty()},
      Axis{all.sizes.size(), !scope.element_sizes.empty()}};
  std::vector<Case> cases;
  for (const auto& point : points_on(axes, ranks)) cases.push_back(all.at(point, counts));
  const bool lists_values = !scope.counts.empty() || !scope.hosts.empty() || !scope.roots.empty() ||
                            !scope.element_sizes.empty();
  if (density == Density::few && !lists_values)
    cases.resize(std::min<std::size_t>(cases.size(), 3));
  return cases;
}

std::vector<Case> cases_with(const std::vector<std::size_t>& counts, const Choice& choice,
                             Rank ranks, const Scope& scope) {
  const CaseValues all{choice.algorithm(), ranks, scope};
  if (all.roots.empty()) return {};
  const std::array axes{Axis{all.forms.size()}, Axis{all.roots.size()}, Axis{all.hosts.size()},
                        Axis{counts.size(), true}, Axis{all.sizes.size()}};
  std::vector<Case> cases;
  for (const auto& point : points_on(axes, ranks)) cases.push_back(all.at(point, counts));
  cases.resize(counts.size());
  return cases;
}

}  // namespace tutti::verify

#include "verify/count_sweep.hpp"

#include <cmath>
#include <numbers>
#include <numeric>

#include "verify/claims.hpp"
#include "verify/specification.hpp"

namespace tutti::verify {
namespace {

constexpr int top_power = 32;
constexpr double count_ratio = 2.75;
constexpr double max_copies = 2048;
constexpr Rank max_ranks_swept = 256;
constexpr double max_bytes_on_one_rank = 1 << 20;

// Counts differ by rank count, so that together they leave far narrower gaps. They are not
// divisible by 2, 3, 5 or the number of ranks.
std::vector<std::size_t> odd_counts(Rank ranks, int stride) {
  const double offset = std::fmod(ranks * std::numbers::phi, 1) * stride;
  const std::size_t divisors = std::size_t{2} * 3 * 5 * ranks;
  std::vector<std::size_t> counts;
  for (int power = 0; counts.empty() || counts.back() <= std::size_t{1} << top_power;
       power += stride) {
    auto count = static_cast<std::size_t>(3 * std::pow(count_ratio, power + offset));
    while (std::gcd(count, divisors) != 1) ++count;
    if (count > max_elements) break;
    counts.push_back(count);
  }
  return counts;
}

std::vector<std::size_t> powers_of_two(Rank ranks, int stride) {
  std::vector<std::size_t> counts;
  for (int power = 3 + (ranks % stride); power <= top_power; power += stride)
    counts.push_back(std::size_t{1} << power);
  return counts;
}

// Repeats each case with every element size that occurs among them.
std::vector<Case> in_every_size(const std::vector<Case>& cases) {
  std::vector<std::size_t> sizes;
  for (const Case& what : cases) sizes.push_back(what.element_size);
  std::vector<Case> all;
  for (Case what : cases) {
    for (const std::size_t size : sorted_set(sizes)) {
      what.element_size = size;
      all.push_back(what);
    }
  }
  return all;
}

std::vector<Case> spaced_cases(const Choice& choice, Rank ranks, const Scope& scope,
                               bool is_dense) {
  const bool is_cheap = ranks == 2 || ranks == 3;
  std::vector<std::size_t> counts = odd_counts(ranks, is_dense || is_cheap ? 1 : 5);
  if (is_dense || is_cheap)
    std::ranges::copy(powers_of_two(ranks, is_cheap ? 1 : 6), std::back_inserter(counts));
  const std::vector<Case> cases = cases_with(counts, choice, ranks, scope);
  return is_dense && is_cheap ? in_every_size(cases) : cases;
}

// Ranks and segments divide these, as the checks of costs and loops need.
std::vector<Case> divisible_cases(const Choice& choice, Rank ranks, const Scope& scope,
                                  bool is_dense) {
  const std::size_t blocks = has_blocks(choice.algorithm().collective) ? 1 : ranks;
  std::vector<Case> cases;
  for (Case what : cases_with({blocks << 8U, blocks << 14U, blocks << 22U}, choice, ranks, scope)) {
    what.per_rank_counts = false;
    if (scope.hosts.empty() && what.count == blocks << 22U) what.hosts = Hosts::separate;
    if (scope.element_sizes.empty()) what.element_size = usual_element_size;
    if (is_dense || ranks <= small_ranks / 4 || what.count == blocks << 8U) cases.push_back(what);
  }
  return cases;
}

// A case in every layout of hosts, for the check of an estimate's patterns.
std::vector<Case> pattern_cases(const Choice& choice, Rank ranks, const Scope& scope) {
  const Algorithm& algorithm = choice.algorithm();
  if (algorithm.estimate == nullptr || algorithm.spell_out != nullptr) return {};
  Scope pinned = scope;
  pinned.counts = {min_pattern_block * (has_blocks(algorithm.collective) ? 1 : ranks)};
  pinned.roots = {0};
  pinned.element_sizes = {scope.element_sizes.empty() ? Bytes{usual_element_size}
                                                      : scope.element_sizes[0]};
  if (pinned.hosts.empty()) pinned.hosts.assign(hosts_names.begin(), hosts_names.end());
  std::vector<Case> cases = cases_for(choice, ranks, pinned, Density::sparse);
  std::erase_if(cases, [&](const Case& what) {
    return what.out_of_place || what.per_rank_counts || what.ordered ||
           (!scope.roots.empty() && std::ranges::count(scope.roots, 0) == 0);
  });
  return cases;
}

}  // namespace

Cost stated_cost(const Choice& choice, Case what, const Group& world) {
  const Algorithm& algorithm = choice.algorithm();
  if (algorithm.cost == nullptr) return {};
  what.per_rank_counts = false;
  const Shape shape = Specification{algorithm.collective, what}.shape(world);
  return choice.refusal(shape).empty() ? algorithm.cost(shape, choice) : Cost{};
}

CountSweep::CountSweep(const Choice& choice, Rank ranks, const Scope& scope, Density density)
    : choice_(&choice) {
  if (!scope.counts.empty() || choice.algorithm().collective == Collective::barrier ||
      density == Density::few || ranks > max_ranks_swept)
    return;
  const bool is_dense = density == Density::dense && ranks <= small_ranks;
  budget_ = std::size_t{1} << (is_dense && ranks == 2 ? 18U : 12U);
  // A single rank may loop over its segments without posting operations, which no budget sees.
  if (ranks == 1) max_bytes_ = max_bytes_on_one_rank;

  cases_ = spaced_cases(choice, ranks, scope, is_dense);
  std::ranges::copy(divisible_cases(choice, ranks, scope, is_dense), std::back_inserter(cases_));
  if (ranks <= (is_dense ? small_ranks : small_ranks / 4))
    std::ranges::copy(pattern_cases(choice, ranks, scope), std::back_inserter(cases_));
  std::ranges::stable_sort(cases_, {}, &Case::count);
}

void CountSweep::run_if_affordable(const Case& what, const Group& world,
                                   const std::function<std::size_t()>& run) {
  const auto bytes = static_cast<double>(what.count * what.element_size);
  if (bytes > max_bytes_) return;
  const Cost cost = stated_cost(*choice_, what, world);
  // Slices that are spread over a buffer take a proof quadratic time.
  if (cost.copies > max_copies + (8.0 * what.ranks * what.ranks)) return;
  const double stated = cost.messages;
  if (operations_per_message_ * stated > max_operations()) return;

  const std::size_t operations = run();
  if (first_operations_ == 0) first_operations_ = operations;
  if (stated > 0) operations_per_message_ = static_cast<double>(operations) / stated;
  // Once the operations grow with the vector, they are assumed to grow in proportion to it.
  if (operations > (2 * first_operations_) + (budget_ / 8))
    max_bytes_ = bytes * max_operations() / static_cast<double>(operations);
}

}  // namespace tutti::verify

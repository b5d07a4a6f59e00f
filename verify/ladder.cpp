#include "verify/ladder.hpp"

#include <cmath>
#include <numbers>
#include <numeric>

#include "verify/specification.hpp"

namespace tutti::verify {
namespace {

constexpr int top_power = 32;
constexpr double rung_ratio = 2.75;
constexpr Rank max_ranks_on_ladder = 256;
constexpr double max_bytes_on_one_rank = 1 << 20;

// Each rank count has rungs of its own, so that together they leave far narrower gaps. No usual
// number of pieces divides them.
std::vector<std::size_t> odd_counts(Rank ranks, int stride) {
  const double offset = std::fmod(ranks * std::numbers::phi, 1) * stride;
  const std::size_t divisors = std::size_t{2} * 3 * 5 * ranks;
  std::vector<std::size_t> counts;
  for (int rung = 0; counts.empty() || counts.back() <= std::size_t{1} << top_power;
       rung += stride) {
    auto count = static_cast<std::size_t>(3 * std::pow(rung_ratio, rung + offset));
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

// Each rung again with every element size that any has.
std::vector<Case> in_every_size(const std::vector<Case>& rungs) {
  std::vector<std::size_t> sizes;
  for (const Case& rung : rungs) sizes.push_back(rung.element_size);
  std::vector<Case> all;
  for (Case rung : rungs) {
    for (const std::size_t size : sorted_set(sizes)) {
      rung.element_size = size;
      all.push_back(rung);
    }
  }
  return all;
}

std::vector<Case> spaced_rungs(const Choice& choice, Rank ranks, const Scope& scope,
                               bool is_dense) {
  const bool is_cheap = ranks == 2 || ranks == 3;
  std::vector<std::size_t> counts = odd_counts(ranks, is_dense || is_cheap ? 1 : 5);
  if (is_dense || is_cheap)
    std::ranges::copy(powers_of_two(ranks, is_cheap ? 1 : 6), std::back_inserter(counts));
  const std::vector<Case> rungs = cases_with(counts, choice, ranks, scope);
  return is_dense && is_cheap ? in_every_size(rungs) : rungs;
}

// Ranks and segments divide these, as the checks of costs and loops need.
std::vector<Case> even_rungs(const Choice& choice, Rank ranks, const Scope& scope, bool is_dense) {
  const std::size_t blocks = has_blocks(choice.algorithm().collective) ? 1 : ranks;
  std::vector<Case> rungs;
  for (Case rung : cases_with({blocks << 8U, blocks << 14U, blocks << 22U}, choice, ranks, scope)) {
    rung.per_rank_counts = false;
    if (scope.hosts.empty() && rung.count == blocks << 22U) rung.hosts = Hosts::separate;
    if (scope.element_sizes.empty()) rung.element_size = usual_element_size;
    if (is_dense || ranks <= small_ranks / 4 || rung.count == blocks << 8U) rungs.push_back(rung);
  }
  return rungs;
}

// 0 if it states none.
double stated_messages(const Choice& choice, Case rung, const Group& world) {
  const Algorithm& algorithm = choice.algorithm();
  if (algorithm.cost == nullptr) return 0;
  rung.per_rank_counts = false;
  const Shape shape = Specification{algorithm.collective, rung}.shape(world);
  return choice.refusal(shape).empty() ? algorithm.cost(shape, choice).messages : 0;
}

}  // namespace

Ladder::Ladder(const Choice& choice, Rank ranks, const Scope& scope, Density density)
    : choice_(&choice) {
  if (!scope.counts.empty() || choice.algorithm().collective == Collective::barrier ||
      density == Density::few || ranks > max_ranks_on_ladder)
    return;
  const bool is_dense = density == Density::dense && ranks <= small_ranks;
  budget_ = std::size_t{1} << (is_dense && ranks == 2 ? 18U : 12U);
  // A single rank may go through its segments without any operation to show for it.
  if (ranks == 1) max_bytes_ = max_bytes_on_one_rank;

  rungs_ = spaced_rungs(choice, ranks, scope, is_dense);
  std::ranges::copy(even_rungs(choice, ranks, scope, is_dense), std::back_inserter(rungs_));
  std::ranges::stable_sort(rungs_, {}, &Case::count);
}

void Ladder::run_if_affordable(const Case& rung, const Group& world,
                               const std::function<std::size_t()>& run) {
  const auto bytes = static_cast<double>(rung.count * rung.element_size);
  if (bytes > max_bytes_) return;
  const double stated = stated_messages(*choice_, rung, world);
  if (operations_per_message_ * stated > max_operations()) return;

  const std::size_t operations = run();
  if (first_operations_ == 0) first_operations_ = operations;
  if (stated > 0) operations_per_message_ = static_cast<double>(operations) / stated;
  // Once they grow, they are taken to grow in proportion.
  if (operations > (2 * first_operations_) + (budget_ / 8))
    max_bytes_ = bytes * max_operations() / static_cast<double>(operations);
}

}  // namespace tutti::verify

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

}  // namespace

Ladder::Ladder(const Choice& choice, Rank ranks, const Scope& scope, Density density)
    : choice_(&choice) {
  const Collective collective = choice.algorithm().collective;
  if (!scope.counts.empty() || collective == Collective::barrier || density == Density::few ||
      ranks > max_ranks_on_ladder)
    return;
  const bool is_dense = density == Density::dense && ranks <= small_ranks;
  const bool is_cheap = ranks == 2 || ranks == 3;
  budget_ = std::size_t{1} << (is_dense && ranks == 2 ? 18U : 12U);

  // A single rank may go through its segments without any operation to show for it.
  if (ranks == 1) max_bytes_ = max_bytes_on_one_rank;

  std::vector<std::size_t> counts = odd_counts(ranks, is_dense || is_cheap ? 1 : 5);
  if (is_dense || is_cheap)
    std::ranges::copy(powers_of_two(ranks, is_cheap ? 1 : 6), std::back_inserter(counts));
  rungs_ = cases_with(counts, choice, ranks, scope);
  if (is_dense && is_cheap) {
    std::vector<std::size_t> sizes;
    for (const Case& rung : rungs_) sizes.push_back(rung.element_size);
    for (Case rung : std::exchange(rungs_, {})) {
      for (const std::size_t size : sorted_set(sizes)) {
        rung.element_size = size;
        rungs_.push_back(rung);
      }
    }
  }
  // Everything divides these, as the checks of costs and loops need.
  const std::size_t blocks = has_blocks(collective) ? 1 : ranks;
  for (Case rung : cases_with({blocks << 8U, blocks << 14U, blocks << 22U}, choice, ranks, scope)) {
    rung.per_rank_counts = false;
    if (scope.hosts.empty() && rung.count == blocks << 22U) rung.hosts = Hosts::separate;
    if (scope.element_sizes.empty()) rung.element_size = usual_element_size;
    if (is_dense || ranks <= small_ranks / 4 || rung.count == blocks << 8U) rungs_.push_back(rung);
  }
  std::ranges::stable_sort(rungs_, {}, &Case::count);
}

double Ladder::stated_messages(Case rung, const Group& world) const {
  const Algorithm& algorithm = choice_->algorithm();
  if (algorithm.cost == nullptr) return 0;
  rung.per_rank_counts = false;
  const Shape shape = Specification{algorithm.collective, rung}.shape(world);
  return choice_->refusal(shape).empty() ? algorithm.cost(shape, *choice_).messages : 0;
}

bool Ladder::can_afford(const Case& rung, const Group& world) const {
  return bytes_of(rung) <= max_bytes_ && operations_a_message_ * stated_messages(rung, world) <=
                                             static_cast<double>(max_operations());
}

void Ladder::note_run(const Case& rung, const Group& world, std::size_t operations) {
  if (first_operations_ == 0) first_operations_ = operations;
  const auto run = static_cast<double>(operations);
  if (const double stated = stated_messages(rung, world); stated > 0)
    operations_a_message_ = run / stated;
  // Once they grow, they are taken to grow in proportion.
  if (operations > (2 * first_operations_) + (budget_ / 8))
    max_bytes_ = bytes_of(rung) * static_cast<double>(max_operations()) / run;
}

}  // namespace tutti::verify

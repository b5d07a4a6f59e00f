#include "scenarios/spec/training/candidates.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "algorithms/base/text.hpp"
#include "scenarios/spec/training/layout.hpp"
#include "scenarios/spec/training/memory.hpp"
#include "scenarios/spec/workload/fault.hpp"

namespace tutti::scenarios {
namespace {

constexpr std::size_t max_combinations = 500'000;

std::vector<std::size_t> divisors_of(std::size_t whole, std::size_t most = max_training_count) {
  std::vector<std::size_t> divisors;
  for (std::size_t each = 1; each <= std::min(whole, most); ++each) {
    if (whole % each == 0) divisors.push_back(each);
  }
  return divisors;
}

class LayoutLister {
 public:
  LayoutLister(const TrainingRequest& request, const PlacedJob& job)
      : job_(job), ranks_(job.ranks()), layout_(request.training), space_{request.searched} {}

  LayoutSpace list() {
    vary(0);
    if (space_.possible == 0) {
      throw FaultAt{first_fault_->path,
                    "the search finds no possible layout; in the first, " + first_fault_->reason};
    }
    space_.fits = !space_.candidates.empty();
    if (!space_.fits) space_.candidates = {smallest_};
    return std::move(space_);
  }

 private:
  // The keys come in the order of searchable_keys, so each sees the values of those before it.
  // Every list starts with 1, and `completed` rejects the impossible combinations.
  std::vector<std::size_t> values_of(std::string_view key) const {
    const Training& of = layout_;
    const auto left = [&](std::size_t taken) { return ranks_ % taken == 0 ? ranks_ / taken : 1; };
    if (key == "tp") return divisors_of(std::gcd(ranks_, std::gcd(of.heads, of.hidden)));
    if (key == "pp") return divisors_of(left(of.tp), of.layers + 2);
    if (key == "cp") return divisors_of(std::gcd(left(of.tp * of.pp), of.sequence));
    if (key == "ep") return divisors_of(of.experts > 0 ? std::gcd(left(of.pp), of.experts) : 1);
    if (key == "microbatch") {
      const std::size_t dp = left(of.tp * of.pp * of.cp);
      return divisors_of(of.batch % dp == 0 ? of.batch / dp : 1);
    }
    std::vector<std::size_t> counts(of.pp > 1 ? std::max<std::size_t>((of.layers + 2) / of.pp, 1)
                                              : 1);
    std::iota(counts.begin(), counts.end(), 1);
    return counts;
  }

  void vary(std::size_t index) {
    if (index == space_.keys.size()) return consider();
    const std::string_view key = space_.keys[index];
    if (key == "recompute") {
      // Recomputation only costs time, so the least that fits is the one to take.
      for (const Recompute each : {Recompute::none, Recompute::selective, Recompute::full}) {
        const std::size_t before = space_.candidates.size();
        layout_.recompute = each;
        if (each != Recompute::selective || layout_.attention == Attention::plain) vary(index + 1);
        if (space_.candidates.size() > before) break;
      }
      return;
    }
    const auto member = training_count(key).member;
    for (const std::size_t value : values_of(key)) {
      layout_.*member = value;
      vary(index + 1);
    }
  }

  void consider() {
    if (++combinations_ > max_combinations) {
      throw FaultAt{{std::string{space_.keys.back()}},
                    fmt::format("the search has more combinations than the limit of {}; give one "
                                "of its keys a value",
                                detail::with_commas(max_combinations))};
    }
    Training layout;
    try {
      layout = completed(layout_, job_);
    } catch (const FaultAt& fault) {
      if (!first_fault_) first_fault_ = fault;
      return;
    }
    const std::vector<StageMemory> stages =
        memory_of(Transformer{layout}, PipelineSchedule{layout});
    const Bytes memory = stages[fullest_stage(stages)].total();
    if (space_.possible++ == 0 || memory < least_memory_) {
      least_memory_ = memory;
      smallest_ = layout;
    }
    if (fits_in_gpu(memory, job_.cluster())) space_.candidates.push_back(std::move(layout));
  }

  const PlacedJob& job_;
  std::size_t ranks_;
  Training layout_;
  LayoutSpace space_;
  std::size_t combinations_ = 0;
  std::optional<FaultAt> first_fault_;
  Training smallest_;
  Bytes least_memory_;
};

}  // namespace

LayoutSpace layouts_for(const TrainingRequest& request, const PlacedJob& job) {
  return LayoutLister{request, job}.list();
}

}  // namespace tutti::scenarios

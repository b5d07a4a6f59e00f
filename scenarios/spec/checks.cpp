#include "scenarios/spec/checks.hpp"

#include <fmt/core.h>

#include <tutti/registry.hpp>

#include "algorithms/base/text.hpp"
#include "algorithms/collectives/bisection/bisection.hpp"
#include "scenarios/spec/workload/workload_checks.hpp"
#include "sim/predict/algorithm_request.hpp"

namespace tutti::scenarios {
namespace {

void check_count(std::string_view what, std::size_t count, std::size_t limit) {
  if (count >= 1 && count <= limit) return;
  throw InputError(fmt::format("{}: {} is not from 1 to the limit of {}", what, count, limit));
}

}  // namespace

std::vector<Bytes> checked_sizes(std::vector<Bytes> sizes, bool allows_zero) {
  if (sizes.empty()) throw InputError("the list of sizes is empty");
  if (sizes.size() > max_sizes) {
    throw InputError(fmt::format("there are more sizes than the limit of {}", max_sizes));
  }
  std::ranges::sort(sizes);
  if (sizes.front().value == 0 && !allows_zero) throw InputError("a size must be at least 1 byte");
  sizes.erase(std::unique(sizes.begin(), sizes.end()), sizes.end());
  return sizes;
}

std::vector<std::string> algorithms_of(const CollectiveStudy& study) {
  if (study.algorithms.empty()) throw InputError("the list of algorithms is empty");
  std::vector<std::string> names;
  for (const std::string& item : study.algorithms) {
    if (detail::to_lower(item) != "all") {
      detail::add_once(names, sim::text_of(sim::parse_algorithm(study.collective, item)));
      continue;
    }
    for (const Algorithm* algorithm : algorithms_for(study.collective))
      detail::add_once(names, algorithm->name);
  }
  return names;
}

void refuse_nccl(const std::vector<std::string>& algorithms) {
  for (const std::string& name : algorithms) {
    if (!topology::NcclRequest::parse(name)) continue;
    throw InputError(
        "nccl can only be predicted, not run; the nearest algorithms that can run are multi-ring, "
        "multi-tree and rail-aligned");
  }
}

bool asks_for_all(const CollectiveStudy& study) {
  return study.algorithms.size() == 1 && detail::to_lower(study.algorithms.front()) == "all";
}

Workload::Call call_of(const CollectiveStudy& study, Bytes size) {
  return {.collective = study.collective,
          .size = size,
          .type = study.type,
          .op = study.op,
          .root = study.root};
}

Element element_of(const CollectiveStudy& study) { return element_of(call_of(study, {})); }

void check_root(const CollectiveStudy& study, Rank ranks) {
  if (study.root >= 0 && study.root < ranks) return;
  throw InputError(
      fmt::format("the root is rank {}, but the last rank is {}", study.root, ranks - 1));
}

Shape shape_of(const CollectiveStudy& study, const Group& group, Bytes size) {
  return shape_of(call_of(study, size), group);
}

bool lets_ranks_run_ahead(Collective collective) {
  return has_root(collective) || collective == Collective::scan || collective == Collective::exscan;
}

std::size_t rounds_of(TrafficPattern pattern, const BisectionStudy& study) {
  return pattern.kind == TrafficPattern::Kind::stride ? 1 : study.rounds;
}

void check_bisection(const BisectionStudy& study, std::span<const PlacedJob> jobs) {
  constexpr std::uint64_t max_flows_kept = 1'000'000;
  constexpr Bytes max_volume{std::uint64_t{1} << 60U};
  if (study.patterns.empty() || study.methods.empty())
    throw InputError("a bisection study needs a pattern and a method");
  check_count("rounds", study.rounds, max_repeats);
  check_count("reps", study.reps, max_repeats);
  check_count("buckets", study.buckets, max_buckets);
  const std::vector<Bytes> sizes = checked_sizes(study.sizes, /*allows_zero=*/false);
  if (sizes.back().value > max_volume.value / study.reps) {
    throw InputError(fmt::format("size × reps is above the limit of {}", to_string(max_volume)));
  }
  std::uint64_t flows = 0;
  for (const PlacedJob& job : jobs) {
    for (const TrafficPattern pattern : study.patterns) {
      if (pattern.stride < 0) throw InputError("a stride cannot be negative");
      flows += bisection::flows_of(pattern, job.ranks(), job.seed(), 0).size() *
               rounds_of(pattern, study) * sizes.size() * study.methods.size();
    }
  }
  if (study.keep_flows && flows > max_flows_kept) {
    throw InputError(
        fmt::format("--print-pairs would list {}, and the limit is {}; ask for fewer rounds",
                    detail::counted(flows, "flow"), detail::with_commas(max_flows_kept)));
  }
}

}  // namespace tutti::scenarios

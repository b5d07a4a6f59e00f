// What a study stands for, and whether it fits its jobs. Checks throw InputError.
#pragma once

#include <span>
#include <tutti/algorithm.hpp>
#include <tutti/bisection.hpp>
#include <tutti/workload.hpp>

namespace tutti::scenarios {

inline constexpr std::size_t max_sizes = 1000;
inline constexpr std::size_t max_repeats = 1'000'000;
inline constexpr std::size_t max_buckets = 1000;

/// Ascending, and each once.
std::vector<Bytes> checked_sizes(std::vector<Bytes> sizes, bool allows_zero);

/// Each in its standard spelling and only once, with `all` expanded.
std::vector<std::string> algorithms_of(const CollectiveStudy& study);
bool asks_for_all(const CollectiveStudy& study);
/// For commands that prove, run or tune algorithms.
void refuse_nccl(const std::vector<std::string>& algorithms);
/// The study's call at one size, as a step of a workload.
Workload::Call call_of(const CollectiveStudy& study, Bytes size);
/// Throws if the type and the operator do not go together.
Element element_of(const CollectiveStudy& study);
using tutti::element_of;
void check_root(const CollectiveStudy& study, Rank ranks);
/// The size is rounded down to whole elements and blocks. The result points to `group`.
Shape shape_of(const CollectiveStudy& study, const Group& group, Bytes size);
/// Whether some ranks need nothing from the others, and so can start the next call early.
bool lets_ranks_run_ahead(Collective collective);

/// A stride has nothing random, so all its rounds would be the same.
std::size_t rounds_of(TrafficPattern pattern, const BisectionStudy& study);
/// Throws if a pattern gives no flow, or the study is past a limit.
void check_bisection(const BisectionStudy& study, std::span<const PlacedJob> jobs);

}  // namespace tutti::scenarios

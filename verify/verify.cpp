#include <fmt/core.h>

#include <algorithm>
#include <cereal/types/optional.hpp>
#include <tutti/detail/serialise.hpp>
#include <tutti/error.hpp>
#include <tutti/samples.hpp>

#include "algorithms/base/workers.hpp"
#include "verify/examine.hpp"
#include "verify/search.hpp"
#include "verify/variants.hpp"

namespace tutti::verify {
namespace {

void check_limits(const std::vector<Rank>& ranks, const std::vector<std::size_t>& counts) {
  if (std::ranges::any_of(ranks, [](Rank each) { return each < 1 || each > max_ranks; }))
    throw InputError(fmt::format("the verifier takes from 1 to {} ranks", max_ranks));
  if (std::ranges::any_of(counts, [](std::size_t count) { return count > max_elements; }))
    throw InputError(fmt::format("the verifier takes at most {} elements", max_elements));
}

void check_scope(const Scope& scope) {
  check_limits(scope.ranks, scope.counts);
  const Rank most = scope.ranks.empty() ? large_ranks.back() : std::ranges::max(scope.ranks);
  for (const Rank root : scope.roots) {
    if (root < 0 || root >= most)
      throw InputError(fmt::format("there is no root {} among {} ranks", root, most));
  }
  for (const std::string& name : scope.hosts) parse_hosts(name);
  for (const Bytes size : scope.element_sizes) {
    if (size.value < 1 || size.value > max_element_size)
      throw InputError(
          fmt::format("the verifier takes elements of 1 to {} bytes", max_element_size));
  }
}

template <class T>
void unite(std::vector<T>& all, const std::vector<T>& more) {
  all.insert(all.end(), more.begin(), more.end());
  all = sorted_set(std::move(all));
}

// Wrong results come before false claims.
bool is_more_telling(const Counterexample& a, const Counterexample& b) {
  return std::pair{is_false_claim(a.fault), a.ranks} < std::pair{is_false_claim(b.fault), b.ranks};
}

// The first variant is the choice as it was named. Its verdict stands unless another fails, or its
// author's sample could not be run.
void merge(Report& total, Report part, const Choice& variant, bool is_first, const Scope& scope) {
  if (is_first) {
    total.verdict = part.verdict;
    total.sampled_from = part.sampled_from;
    if (part.verdict == Verdict::untested) total.refusal = part.refusal;
  } else if (part.verdict == Verdict::untested && !total.counterexample && scope.ranks.empty() &&
             is_sample(variant)) {
    total.verdict = Verdict::untested;
    total.refusal = fmt::format("its sample {}: {}", settings_of(variant), part.refusal);
  }
  if (part.cases > 0) total.settings.push_back(settings_of(variant));
  total.variants = total.settings.size();
  total.cases += part.cases;
  total.refused += part.refused;
  total.schedules += part.schedules;
  unite(total.ranks, part.ranks);
  unite(total.counts, part.counts);
  unite(total.element_sizes, part.element_sizes);
  if (!part.counterexample) return;
  total.verdict = Verdict::failed;
  if (!total.counterexample || is_more_telling(*part.counterexample, *total.counterexample))
    total.counterexample = std::move(part.counterexample);
}

}  // namespace

std::string_view name_of(Verdict verdict) {
  constexpr std::array names{"untested", "proved", "exhaustive", "sampled", "failed"};
  return names.at(static_cast<std::size_t>(verdict));
}

std::vector<Report> check(std::span<const Choice> choices, const Scope& scope) {
  check_scope(scope);
  std::vector<Choice> variants;
  std::vector<std::size_t> owners;
  for (std::size_t i = 0; i < choices.size(); ++i) {
    const Samples samples = samples_of(choices[i].algorithm());
    check_limits(samples.ranks, samples.counts);
    for (Choice& variant : variants_of(choices[i])) variants.push_back(std::move(variant));
    owners.resize(variants.size(), i);
  }
  std::vector<Report> parts(variants.size());
  std::size_t done = 0;
  const auto work = [&](std::size_t i) {
    return detail::serialise(examine(choices[owners[i]], variants[i], scope));
  };
  const auto take = [&](std::size_t i, const std::string& bytes) {
    parts[i] = detail::deserialise<Report>(bytes);
    ++done;
  };
  detail::run_in_workers(variants.size(), scope.jobs, work, take, [&](auto /*running*/) {
    if (scope.progress) scope.progress(done, variants.size());
    return false;
  });
  std::vector<Report> reports(choices.size());
  for (std::size_t i = 0; i < parts.size(); ++i) {
    merge(reports[owners[i]], std::move(parts[i]), variants[i],
          i == 0 || owners[i - 1] != owners[i], scope);
  }
  return reports;
}

Report check(const Choice& choice, const Scope& scope) {
  return check({&choice, 1}, scope).front();
}

}  // namespace tutti::verify

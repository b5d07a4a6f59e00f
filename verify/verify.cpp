#include <fmt/core.h>

#include <algorithm>
#include <tutti/error.hpp>

#include "algorithms/base/text.hpp"
#include "algorithms/collectives/msccl/schedule.hpp"
#include "algorithms/distributed/distributed.hpp"
#include "verify/choices.hpp"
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

std::uint64_t digest_of_inputs(const std::vector<Choice>& variants, const Scope& scope) {
  std::string all = detail::serialise(scope.ranks) + detail::serialise(scope.counts) +
                    detail::serialise(scope.roots) + detail::serialise(scope.hosts) +
                    detail::serialise(scope.element_sizes) +
                    fmt::format("{} {}", scope.samples, scope.seed);
  for (const Choice& variant : variants)
    all += fmt::format(" {} {}", name_of(variant.algorithm().collective), variant.text());
  return detail::stable_hash(all);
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

std::vector<std::string> remarks_on(const Choice& choice) {
  const Algorithm& algorithm = choice.algorithm();
  std::vector<std::string> remarks;
  if (algorithm.collective == Collective::allreduce && !traits_of(choice).same_bits_on_every_rank)
    remarks.emplace_back(
        "ranks add in different orders, so their floating-point results can differ");
  if (algorithm.schedule)
    std::ranges::copy(algorithm.schedule->remarks, std::back_inserter(remarks));
  return remarks;
}

void add_part(Report& total, Report part, const Choice& variant) {
  if (part.cases > 0) total.settings.push_back(settings_of(variant));
  total.variants = total.settings.size();
  total.cases += part.cases;
  total.refused += part.refused;
  total.too_large += part.too_large;
  total.schedules += part.schedules;
  unite(total.ranks, part.ranks);
  unite(total.counts, part.counts);
  unite(total.element_sizes, part.element_sizes);
  if (!part.counterexample) return;
  if (!total.counterexample || is_more_telling(*part.counterexample, *total.counterexample))
    total.counterexample = std::move(part.counterexample);
}

// The first variant is the choice as it was named. Its verdict stands unless another variant fails,
// is unfinished, or is a sample of the author's that could not be run.
Report merged(std::span<const Choice> variants, std::span<const std::optional<VariantReport>> parts,
              const Scope& scope) {
  Report total{.remarks = remarks_on(variants.front())};
  if (parts.front()) {
    total.verdict = parts.front()->report.verdict;
    total.sampled_from = parts.front()->report.sampled_from;
  }
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (!parts[i]) {
      total.interrupted = true;
      continue;
    }
    const auto& [part, is_lost] = *parts[i];
    const bool is_required = i == 0 || is_lost || (scope.ranks.empty() && is_sample(variants[i]));
    if (is_required && part.verdict == Verdict::untested && total.refusal.empty()) {
      total.verdict = Verdict::untested;
      total.refusal = i == 0 ? part.refusal
                             : fmt::format("the {} {}: {}", is_lost ? "variant" : "sample",
                                           settings_of(variants[i]), part.refusal);
    }
    add_part(total, part, variants[i]);
  }
  if (total.counterexample) {
    total.verdict = Verdict::failed;
    total.interrupted = false;
  } else if (total.interrupted) {
    total.verdict = Verdict::untested;
    total.refusal = "the check was interrupted";
  }
  return total;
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
    const Samples& samples = choices[i].algorithm().samples;
    check_limits(samples.ranks, samples.counts);
    for (Choice& variant : variants_of(choices[i])) variants.push_back(std::move(variant));
    owners.resize(variants.size(), i);
  }
  std::vector<std::optional<VariantReport>> parts(variants.size());
  std::size_t done = 0;
  const auto keep = [&](std::size_t i, VariantReport part) {
    parts[i] = std::move(part);
    ++done;
  };
  const detail::Batch batch = detail::batch_of(
      variants.size(), scope.jobs,
      [&](std::size_t i) { return examine(choices[owners[i]], variants[i], scope); }, keep,
      [&](auto /*running*/) {
        if (scope.progress) scope.progress(done, variants.size());
        return scope.stop && scope.stop();
      },
      [&](std::size_t i, const detail::WorkerDied& death) {
        keep(i, {{.refusal = death.what()}, /*is_lost=*/true});
      });
  detail::run_batch(batch, scope.distributed, digest_of_inputs(variants, scope));
  std::vector<Report> reports;
  for (std::size_t i = 0, first = 0; i < choices.size(); ++i) {
    const std::size_t count = std::ranges::count(owners, i);
    reports.push_back(merged(std::span{variants}.subspan(first, count),
                             std::span{parts}.subspan(first, count), scope));
    first += count;
  }
  return reports;
}

Report check(const Choice& choice, const Scope& scope) {
  return check({&choice, 1}, scope).front();
}

}  // namespace tutti::verify

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/time.h>

#include <algorithm>
#include <cereal/types/optional.hpp>
#include <tutti/detail/serialise.hpp>
#include <tutti/error.hpp>

#include "algorithms/base/workers.hpp"
#include "verify/search.hpp"

namespace tutti::verify {

template <class Archive>
void serialize(Archive& archive, Counterexample& c) {
  archive(c.fault, c.ranks, c.count, c.text, c.replay, c.dot);
}

template <class Archive>
void serialize(Archive& archive, Report& r) {
  archive(r.verdict, r.variants, r.cases, r.schedules, r.sampled_from, r.refusal, r.counterexample);
}

namespace {

constexpr Rank default_ranks = 32;

Scope completed(Scope scope) {
  if (scope.ranks.empty()) {
    for (Rank ranks = 1; ranks <= default_ranks; ++ranks) scope.ranks.push_back(ranks);
  }
  std::ranges::sort(scope.ranks);
  scope.ranks.erase(std::unique(scope.ranks.begin(), scope.ranks.end()), scope.ranks.end());
  if (scope.ranks.front() < 1 || scope.ranks.back() > max_ranks) {
    throw InputError(fmt::format("the verifier takes from 1 to {} ranks", max_ranks));
  }
  if (std::ranges::any_of(scope.counts, [](std::size_t count) { return count > max_elements; })) {
    throw InputError(fmt::format("the verifier takes at most {} elements", max_elements));
  }
  for (const Rank root : scope.roots) {
    if (root >= 0 && root < scope.ranks.back()) continue;
    throw InputError(fmt::format("there is no root {} among {} ranks", root, scope.ranks.back()));
  }
  for (const std::string& name : scope.hosts) parse_hosts(name);
  return scope;
}

// Ends this process if the case takes far more processor time than any that has an end.
void limit_time(const Case& what, const Scope& scope) {
  const std::size_t seconds =
      60 + scope.samples + (std::size_t{1} * what.ranks * what.ranks / 1000);
  const itimerval limit{.it_interval = {}, .it_value = {static_cast<time_t>(seconds), 0}};
  setitimer(ITIMER_VIRTUAL, &limit, nullptr);
}

// The search runs in a process of its own, and leaves the case that it is at in shared memory.
Report search_and_survive(const Choice& choice, const Scope& scope) {
  void* page =
      mmap(nullptr, sizeof(Case), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) throw std::bad_alloc{};
  Case& current = *new (page) Case;  // it lasts until the worker exits
  const auto announce = [&](const Case& what) {
    current = what;
    limit_time(what, scope);
  };
  try {
    return detail::deserialise<Report>(
        detail::run_in_worker([&] { return detail::serialise(search(choice, scope, announce)); }));
  } catch (const Error& error) {
    return {.verdict = Verdict::failed,
            .variants = 1,
            .cases = 1,
            .counterexample = counterexample_of(choice, scope, {current}, "crash", error.what())};
  }
}

// The first part is the choice as it was named. Its verdict stands unless a variant fails.
void merge(Report& total, Report part) {
  if (total.verdict == Verdict::skipped) {
    total.verdict = part.verdict;
    total.sampled_from = part.sampled_from;
    total.refusal = part.verdict == Verdict::skipped ? std::move(part.refusal) : "";
  }
  total.variants += part.cases == 0 ? 0 : 1;
  total.cases += part.cases;
  total.schedules += part.schedules;
  if (!part.counterexample) return;
  total.verdict = Verdict::failed;
  if (!total.counterexample || part.counterexample->ranks < total.counterexample->ranks) {
    total.counterexample = std::move(part.counterexample);
  }
}

}  // namespace

std::string_view name_of(Verdict verdict) {
  constexpr std::array names{"skipped", "proved", "exhaustive", "sampled", "failed"};
  return names.at(static_cast<std::size_t>(verdict));
}

std::vector<Report> check(std::span<const Choice> choices, const Scope& scope) {
  const Scope whole = completed(scope);
  std::vector<Choice> variants;
  std::vector<std::size_t> owners;
  for (std::size_t i = 0; i < choices.size(); ++i) {
    for (Choice& variant : variants_of(choices[i])) variants.push_back(std::move(variant));
    owners.resize(variants.size(), i);
  }
  std::vector<Report> parts(variants.size());
  std::size_t done = 0;
  const auto work = [&](std::size_t i) {
    return detail::serialise(search_and_survive(variants[i], whole));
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
  for (std::size_t i = 0; i < parts.size(); ++i) merge(reports[owners[i]], std::move(parts[i]));
  return reports;
}

Report check(const Choice& choice, const Scope& scope) {
  return check({&choice, 1}, scope).front();
}

}  // namespace tutti::verify

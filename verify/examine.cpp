#include "verify/examine.hpp"

#include <fmt/format.h>
#include <sys/time.h>

#include <cereal/types/optional.hpp>
#include <tutti/detail/serialise.hpp>
#include <tutti/error.hpp>

#include "algorithms/base/fork_shared.hpp"
#include "algorithms/base/text.hpp"
#include "algorithms/base/workers.hpp"
#include "verify/search.hpp"
#include "verify/variants.hpp"

namespace tutti::verify {

template <class Archive>
void serialize(Archive& archive, Case& c) {
  archive(c.ranks, c.count, c.root, c.hosts, c.out_of_place, c.per_rank_counts, c.ordered,
          c.element_size);
}

template <class Archive>
void serialize(Archive& archive, ReceivedWord& w) {
  archive(w.from, w.lane, w.word);
}

template <class Archive>
void serialize(Archive& archive, Conduct& c) {
  archive(c.what, c.rank, c.operations, c.digest, c.words);
}

template <class Archive>
void serialize(Archive& archive, Failure& f) {
  archive(f.kind, f.text, f.cases, f.dot);
}

template <class Archive>
void serialize(Archive& archive, Findings& f) {
  archive(f.report, f.failure, f.conducts);
}

namespace {

// Ends this process if the case takes far more processor time than any that has an end.
void limit_time(const Case& what, const Scope& scope) {
  const std::size_t seconds =
      60 + scope.samples + (std::size_t{1} * what.ranks * what.ranks / 1000);
  const itimerval limit{.it_interval = {}, .it_value = {static_cast<time_t>(seconds), 0}};
  setitimer(ITIMER_VIRTUAL, &limit, nullptr);
}

// The processes that run cases leave the one that they are at in shared memory.
Findings search_and_survive(const Choice& choice, const Scope& scope, Share share) {
  const detail::ForkShared<Case> current;
  const std::function<void(const Case&)> announce = [&](const Case& what) {
    current.get() = what;
    limit_time(what, scope);
  };
  Findings findings{{.cases = 1}};
  try {
    findings = detail::deserialise<Findings>(detail::run_in_worker(
        [&] { return detail::serialise(search(choice, scope, share, announce)); }));
    if (findings.failure && !is_false_claim(findings.failure->kind)) return findings;
    if (const auto odd = find_hidden_state(choice, scope.seed, findings.conducts, announce)) {
      findings.failure = {"hidden-state",
                          fmt::format("rank {} does something else in a process of its own, so it "
                                      "shares a variable with another rank or call",
                                      odd->rank),
                          {odd->what}};
    }
  } catch (const Error& error) {
    findings.failure = {"crash", error.what(), {current.get()}};
  }
  return findings;
}

// The more variants there are, the less each gets, so that the whole stays quick.
Share share_of(const Choice& named, const Choice& variant) {
  constexpr std::size_t max_variants_in_full = 10;
  if (variant.text() == named.text() || is_sample(variant)) return {};
  // Five, so that each has even and odd rank counts.
  return {Density::light, variants_of(named).size() > max_variants_in_full ? 5 : 1};
}

Scope only(const std::vector<Case>& cases, Collective collective, const Scope& scope) {
  Scope pinned{.ranks = {cases.back().ranks}, .samples = scope.samples, .seed = scope.seed};
  if (has_root(collective)) pinned.roots = {cases.back().root};
  for (const Case& what : cases) {
    detail::add_once(pinned.counts, what.count);
    detail::add_once(pinned.hosts, hosts_names[static_cast<std::size_t>(what.hosts)]);
    detail::add_once(pinned.element_sizes, Bytes{what.element_size});
  }
  return pinned;
}

std::string command_for(const Choice& choice, const Scope& scope) {
  std::string command = fmt::format("tutti verify {} --algorithms {}",
                                    name_of(choice.algorithm().collective), choice.text());
  const auto add = [&](std::string_view flag, const auto& values) {
    if (!values.empty()) command += fmt::format(" {} {}", flag, fmt::join(values, ","));
  };
  std::vector<std::string> sizes;
  for (const Bytes size : scope.element_sizes) sizes.push_back(fmt::format("{}B", size.value));
  add("--ranks", scope.ranks);
  add("--counts", scope.counts);
  add("--hosts", scope.hosts);
  add("--root", scope.roots);
  add("--types", sizes);
  if (scope.seed != Scope{}.seed) command += fmt::format(" --seed {}", scope.seed);
  if (scope.samples != Scope{}.samples) command += fmt::format(" --samples {}", scope.samples);
  return command;
}

}  // namespace

Report examine(const Choice& named, const Choice& variant, const Scope& scope) {
  Findings findings = search_and_survive(variant, scope, share_of(named, variant));
  Report& report = findings.report;
  if (!findings.failure) return report;

  Failure& failure = *findings.failure;
  const Collective collective = variant.algorithm().collective;
  const Scope pinned = only(failure.cases, collective, scope);
  std::string replay = command_for(variant, pinned);
  if (!search_and_survive(variant, pinned, {}).failure) {
    failure.kind = "hidden-state";
    failure.text += "\n  by itself this case passes, so a call depends on those before it";
    replay = command_for(named, scope);
  }
  const Case& last = failure.cases.back();
  const std::string settings = settings_of(variant);
  report.verdict = Verdict::failed;
  report.counterexample = {
      .fault = failure.kind,
      .ranks = last.ranks,
      .count = last.count,
      .text = fmt::format("{}{}{}: {}", settings, settings.empty() ? "" : ", ",
                          describe(last, collective, scope.seed), failure.text),
      .replay = replay,
      .dot = failure.dot};
  return report;
}

}  // namespace tutti::verify

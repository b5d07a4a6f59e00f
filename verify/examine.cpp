#include "verify/examine.hpp"

#include <fmt/format.h>
#include <sys/time.h>

#include <tutti/error.hpp>

#include "algorithms/base/fork_shared.hpp"
#include "algorithms/base/text.hpp"
#include "algorithms/base/workers.hpp"
#include "verify/choices.hpp"
#include "verify/msccl.hpp"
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
void serialize(Archive& archive, RankBehaviour& c) {
  archive(c.what, c.rank, c.operations, c.digest, c.words);
}

template <class Archive>
void serialize(Archive& archive, Failure& f) {
  archive(f.kind, f.text, f.cases, f.dot);
}

template <class Archive>
void serialize(Archive& archive, Findings& f) {
  archive(f.report, f.failure, f.behaviours);
}

namespace {

// Ends this process if the case takes far more processor time than a terminating case needs.
void limit_time(const Case& what, const Scope& scope) {
  const std::size_t seconds =
      60 + scope.samples + (std::size_t{1} * what.ranks * what.ranks / 1000);
  const itimerval limit{.it_interval = {}, .it_value = {static_cast<time_t>(seconds), 0}};
  setitimer(ITIMER_VIRTUAL, &limit, nullptr);
}

// The workers keep their current case in shared memory, so that a crash can name it.
Findings search_and_survive(const Choice& choice, const Scope& scope, CaseSelection selection) {
  const detail::ForkShared<Case> current;
  const std::function<void(const Case&)> announce = [&](const Case& what) {
    current.get() = what;
    limit_time(what, scope);
  };
  Findings findings{{.cases = 1}};
  try {
    findings = detail::run_in_worker([&] { return search(choice, scope, selection, announce); });
    if (findings.failure && !is_false_claim(findings.failure->kind)) return findings;
    if (const auto odd = find_hidden_state(choice, scope.seed, findings.behaviours, announce)) {
      findings.failure = {"hidden-state",
                          fmt::format("rank {} does something else in a process of its own, so it "
                                      "shares a variable with another rank or call",
                                      odd->rank),
                          {odd->what}};
    }
  } catch (const detail::WorkerDied& death) {
    if (death.out_of_memory) throw;
    findings.failure = {"crash", death.what(), {current.get()}};
  } catch (const Error& error) {
    findings.failure = {"crash", error.what(), {current.get()}};
  }
  return findings;
}

// The more variants there are, the less each gets, so that the whole stays quick.
CaseSelection selection_for(const Choice& named, const Choice& variant) {
  constexpr std::size_t max_variants_in_full = 10;
  if (variant.text() == named.text() || is_sample(variant)) return {};
  // The stride is odd, so that each variant gets even and odd rank counts.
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

Report report_on(const Choice& named, const Choice& variant, const Scope& scope) {
  Findings findings = search_and_survive(variant, scope, selection_for(named, variant));
  Report& report = findings.report;
  if (!findings.failure) {
    const auto& schedule = variant.algorithm().schedule;
    if (schedule && report.cases > 0) report.counterexample = find_fault_in_msccl(*schedule);
    if (!report.counterexample) return report;
    report.verdict = Verdict::failed;
    report.counterexample->replay = command_for(variant, {.ranks = {report.counterexample->ranks}});
    return report;
  }

  Failure& failure = *findings.failure;
  const Collective collective = variant.algorithm().collective;
  const Scope pinned = only(failure.cases, collective, scope);
  std::string replay = command_for(variant, pinned);
  const Findings again = search_and_survive(variant, pinned, {});
  if (!again.failure && again.report.cases > 0) {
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

}  // namespace

VariantReport examine(const Choice& named, const Choice& variant, const Scope& scope) {
  try {
    return {report_on(named, variant, scope)};
  } catch (const detail::WorkerDied& death) {
    return {{.refusal = death.what()}, /*is_lost=*/true};
  }
}

}  // namespace tutti::verify

#include "scenarios/validation/emulated.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/times.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <numeric>
#include <tutti/error.hpp>

#include "algorithms/support/files.hpp"
#include "scenarios/emulation/network.hpp"
#include "scenarios/output/words.hpp"
#include "sim/topology/describe.hpp"
#include "sim/workers.hpp"

namespace tutti::scenarios {
namespace {

using Words = std::vector<std::string>;

Words bench_flags(const CollectiveStudy& study, const Setting& /*setting*/, std::size_t iters) {
  return {std::string{name_of(study.collective)},
          "--algorithms=" + study.algorithms.text,
          "--sizes=" + study.sizes.text,
          fmt::format("--factor={}", study.sizes.factor),
          fmt::format("--type={}", name_of(study.call.type)),
          fmt::format("--op={}", name_of(study.call.op)),
          fmt::format("--root={}", study.call.root),
          fmt::format("--iters={}", iters),
          "--warmup=1",
          "--separate"};
}

Words bench_flags(const BisectionStudy& study, const Setting& setting, std::size_t /*iters*/) {
  const BisectionOptions& options = study.options;
  std::string patterns;
  for (const bisection::Pattern pattern : options.patterns)
    patterns += (patterns.empty() ? "" : ",") + to_string(pattern);
  return {"bisection",
          "--pattern=" + patterns,
          "--sizes=" + options.sizes.text,
          fmt::format("--factor={}", options.sizes.factor),
          fmt::format("--rounds={}", options.rounds),
          fmt::format("--reps={}", options.reps),
          fmt::format("--seed={}", setting.seed)};
}

// In a child process, which never leaves the network's namespaces again.
std::string output_of(launch::LaunchPlan plan, const Setting& setting) {
  const launch::Descriptor output{memfd_create("output", MFD_CLOEXEC)};
  if (output.get() < 0 || dup2(output.get(), STDOUT_FILENO) < 0)
    launch::throw_system_error("cannot keep the job's output");
  // The ranks share this machine, but their hosts must not.
  setenv("TUTTI_TRANSPORT", "auto", 1);
  unsetenv("TUTTI_INTERFACE");
  for (const topology::Seat seat : setting.placement.seats) {
    plan.locations.push_back(topology::location(setting.cluster, seat.host));
  }
  const EmulatedNetwork network{wiring_of(setting.cluster, setting.placement, usable_cores())};
  network.place_ranks(plan, setting.placement);
  if (const int status = run_job(plan); status != 0) {
    throw Error(fmt::format("the emulated job ended with status {}", status));
  }
  return detail::read_text_file(fmt::format("/proc/self/fd/{}", output.get()));
}

}  // namespace

std::vector<std::string> check_emulation(const Scenario& scenario) {
  std::vector<std::string> warnings;
  for (const Study& study : scenario.studies) {
    for (const Setting& setting : study.settings) {
      if (!setting.placement.stragglers.empty()) throw InputError("late ranks cannot be emulated");
      const Wiring wiring = wiring_of(setting.cluster, setting.placement, usable_cores());
      for (const std::string& warning : wiring.warnings) add_once(warnings, warning);
      if (setting.cluster.topology().efficiency == 1) {
        add_once(warnings,
                 "the prediction leaves out TCP's headers, which take 4.4% of each cable; --set "
                 "efficiency=0.9564 counts them");
      }
    }
  }
  return warnings;
}

std::vector<Measured> measure_emulated(const Emulation& emulation, const Study& study,
                                       const Setting& setting) {
  launch::LaunchPlan plan{.command = {emulation.program, "bench"},
                          .agent = {emulation.program, "launch", "--agent", "--"},
                          .label = false};
  const Words flags = std::visit(
      [&](const auto& subject) { return bench_flags(subject, setting, emulation.iters); },
      study.subject);
  plan.command.insert(plan.command.end(), flags.begin(), flags.end());
  plan.command.emplace_back("--format=json");
  return read_measurements(sim::run_in_worker([&] { return output_of(plan, setting); }),
                           "the emulated job's output");
}

LoadWatch::Usage LoadWatch::usage() {
  std::ifstream stat{"/proc/stat"};
  std::string label;
  // User, nice, system, idle, waiting, hard and soft interrupts, stolen.
  std::array<double, 8> ticks{};
  stat >> label;
  for (double& count : ticks) stat >> count;
  tms own{};
  ::times(&own);
  const auto tick = 1 / static_cast<double>(sysconf(_SC_CLK_TCK));
  return {tick * std::reduce(ticks.begin(), ticks.end()), tick * (ticks[3] + ticks[4]),
          tick * (ticks[0] + ticks[1] - static_cast<double>(own.tms_utime + own.tms_cutime))};
}

std::optional<std::string> LoadWatch::warning() const {
  const Usage end = usage();
  const double all = end.all - start_.all;
  const double others = end.others - start_.others;
  if (all <= 0 || end.idle - start_.idle > 0.1 * all || others < 0.2 * all) return std::nullopt;
  return fmt::format(
      "Other programs took {:.0f}% of the processors, so the emulated network may have been slower "
      "than "
      "described. Measure again on an idle machine.",
      100 * others / all);
}

}  // namespace tutti::scenarios

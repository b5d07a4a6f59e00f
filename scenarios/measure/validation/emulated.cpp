#include "scenarios/measure/validation/emulated.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/times.h>
#include <unistd.h>

#include <array>
#include <fstream>
#include <numeric>
#include <tutti/error.hpp>

#include "algorithms/base/files.hpp"
#include "algorithms/base/text.hpp"
#include "algorithms/base/workers.hpp"
#include "scenarios/measure/emulation/network.hpp"
#include "scenarios/spec/plugins.hpp"
#include "sim/formats/export.hpp"
#include "sim/model/names.hpp"

namespace tutti::scenarios {
namespace {

using Words = std::vector<std::string>;

std::string sizes_flag(const std::vector<Bytes>& sizes) {
  Words words;
  for (const Bytes size : sizes) words.push_back(fmt::format("{}B", size.value));
  return "--sizes=" + detail::joined(words, ",");
}

Words bench_flags(const CollectiveStudy& study, std::size_t iters) {
  return {std::string{name_of(study.collective)},
          "--algorithms=" + detail::joined(study.algorithms, ","),
          sizes_flag(study.sizes),
          fmt::format("--type={}", name_of(study.type)),
          fmt::format("--op={}", name_of(study.op)),
          fmt::format("--root={}", study.root),
          fmt::format("--iters={}", iters),
          "--warmup=1",
          "--separate"};
}

Words bench_flags(const BisectionStudy& study, const Setting& setting) {
  Words patterns;
  for (const TrafficPattern pattern : study.patterns) patterns.push_back(to_string(pattern));
  return {"bisection",
          "--pattern=" + detail::joined(patterns, ","),
          sizes_flag(study.sizes),
          fmt::format("--rounds={}", study.rounds),
          fmt::format("--reps={}", study.reps),
          fmt::format("--seed={}", setting.seed())};
}

// In a child process, which never leaves the network's namespaces again.
std::string output_of(launch::LaunchPlan plan, const Setting& setting) {
  const launch::Descriptor output{memfd_create("output", MFD_CLOEXEC)};
  if (output.get() < 0 || dup2(output.get(), STDOUT_FILENO) < 0)
    launch::throw_system_error("cannot keep the job's output");
  // The ranks share this machine, but their hosts must not.
  plan.environment.emplace_back("TUTTI_TRANSPORT=auto");
  for (const topology::RankLocation location : setting.placement().locations) {
    plan.locations.push_back(topology::location_name(setting.cluster(), location.host));
  }
  EmulatedNetwork network{
      wiring_of(setting.cluster(), setting.placement(), detail::usable_cores())};
  network.place_ranks(plan, setting.placement());
  plan.environment.push_back("TUTTI_CLUSTER=" +
                             network.publish(topology::to_yaml(*setting.described)));
  plan.environment.emplace_back("TUTTI_CLUSTER_SET=");
  if (const int status = run_job(plan); status != 0) {
    throw Error(fmt::format("the emulated job ended with status {}", status));
  }
  return detail::read_text_file(fmt::format("/proc/self/fd/{}", output.get()));
}

}  // namespace

Deviations check_emulation(const Setting& setting) {
  if (!setting.placement().stragglers.empty()) throw InputError("late ranks cannot be emulated");
  return wiring_of(setting.cluster(), setting.placement(), detail::usable_cores()).deviations;
}

std::vector<Measured> measure_emulated(const Emulation& emulation, const Study& study,
                                       const Setting& setting) {
  launch::LaunchPlan plan{.command = {emulation.program, "bench"},
                          .agent = {emulation.program, "launch", "--agent", "--"},
                          .label = false};
  const auto* collective = std::any_cast<CollectiveStudy>(&study.subject);
  const Words flags =
      collective != nullptr
          ? bench_flags(*collective, emulation.iters)
          : bench_flags(std::any_cast<const BisectionStudy&>(study.subject), setting);
  plan.command.insert(plan.command.end(), flags.begin(), flags.end());
  plan.command.emplace_back("--format=json");
  for (const auto& [flag, path, digest] : loaded_plugins())
    plan.command.push_back(flag + "=" + std::filesystem::absolute(path).string());
  if (!emulation.tuning.empty()) plan.command.push_back("--tuning=" + emulation.tuning.string());
  Measurements measurements;
  read_measurements(detail::run_in_worker([&] { return output_of(plan, setting); }),
                    "the emulated job's output", {}, measurements);
  return measurements.cases;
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

std::optional<double> LoadWatch::competition() const {
  const Usage end = usage();
  const double all = end.all - start_.all;
  const double others = end.others - start_.others;
  if (all <= 0 || end.idle - start_.idle > 0.1 * all || others < 0.2 * all) return std::nullopt;
  return others / all;
}

}  // namespace tutti::scenarios

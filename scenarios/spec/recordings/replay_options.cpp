#include "scenarios/spec/recordings/replay_options.hpp"

#include <fmt/core.h>

#include "algorithms/base/text.hpp"
#include "sim/predict/algorithm_request.hpp"

namespace tutti::scenarios {
namespace {

void check_compute_scale(double scale) {
  constexpr double max_scale = 1e6;
  if (scale >= 0 && scale <= max_scale) return;
  throw InputError(fmt::format("a compute scale of {} is not from 0 to {}", scale, max_scale));
}

void choose_for_all(ReplayAlgorithms& algorithms, const std::string& algorithm) {
  std::string refusal;
  bool serves = false;
  for (const Collective collective : all_collectives) {
    try {
      sim::parse_algorithm(collective, algorithm);
      algorithms[static_cast<std::size_t>(collective)] = algorithm;
      serves = true;
    } catch (const InputError& error) {
      if (refusal.empty()) refusal = error.what();
    }
  }
  if (!serves) throw InputError(refusal);
}

// A list is split at every comma, also at those in `allreduce=knomial:radix=4,segment=8K`.
bool is_parameter_of(std::string_view previous, std::string_view item) {
  const std::string_view key = item.substr(0, item.find('='));
  return key != item && previous.find(':') != std::string_view::npos &&
         key.find(':') == std::string_view::npos &&
         std::ranges::none_of(all_collectives,
                              [&](Collective each) { return name_of(each) == key; });
}

}  // namespace

void declare_replay_options(Flags& flags, ReplayOptions& options) {
  flags.add({"--compute-scale", "FACTOR",
             "multiplies the time between calls: 0.5 for hosts twice as fast (default: 1)",
             [&options](const yaml::Node& value) {
               options.compute_scale = value.number();
               value.blame([&] { check_compute_scale(options.compute_scale); });
             }});
  flags.list(
      "--algorithm", "one name for all collectives that have it, or a list such as allreduce=ring",
      [&options](const Items& items) {
        options.algorithms.clear();
        for (const std::string_view item : items) {
          if (!options.algorithms.empty() && is_parameter_of(options.algorithms.back(), item)) {
            options.algorithms.back().append(",").append(item);
          } else {
            options.algorithms.emplace_back(item);
          }
        }
        algorithms_of(options, "auto");  // throws for a bad name
      });
}

void declare_replayed_job(Flags& flags, JobOptions& job) {
  Flags usual;
  job.declare(usual);
  job.declare_slow_ranks(usual);
  for (Flag flag : usual.all()) {
    if (flag.name == "--ranks")
      flag.help = "the number of ranks, for a data-parallel PyTorch job (default: as recorded)";
    flags.add(std::move(flag));
  }
}

ReplayAlgorithms algorithms_of(const ReplayOptions& options, std::string_view usual) {
  check_compute_scale(options.compute_scale);
  ReplayAlgorithms algorithms;
  algorithms.fill(std::string{usual});
  for (const std::string& item : options.algorithms) {
    const std::size_t equals = item.find('=');
    if (equals >= item.find(':')) {
      choose_for_all(algorithms, item);
      continue;
    }
    const Collective collective = parse_collective(detail::trim(item.substr(0, equals)));
    const std::string algorithm{detail::trim(item.substr(equals + 1))};
    sim::parse_algorithm(collective, algorithm);
    algorithms[static_cast<std::size_t>(collective)] = algorithm;
  }
  return algorithms;
}

}  // namespace tutti::scenarios

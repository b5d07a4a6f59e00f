#include "scenarios/spec/schedule_options.hpp"

#include "scenarios/spec/plugins.hpp"

namespace tutti::scenarios {

void ScheduleOptions::declare(Flags& flags) {
  job.declare(flags, /*late_ranks=*/false);
  declare_plugins(flags);
  flags.text("--algorithms", "NAME", "one algorithm, with any parameters (default: auto)",
             request.algorithm);
  flags.single("--sizes", "SIZE", "the vector size that the schedule is made for (default: 64MiB)",
               [this](const std::string& text) { request.size = parse_bytes(text); });
}

PlacedJob ScheduleOptions::place(const Cluster& cluster) const {
  if (job.placements.size() != 1) throw InputError("--placement: a schedule is for one placement");
  Job placed = job.job;
  placed.placement = job.placements.front();
  return PlacedJob{cluster, placed};
}

}  // namespace tutti::scenarios

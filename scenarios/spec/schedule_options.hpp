#pragma once

#include <tutti/schedule.hpp>

#include "scenarios/spec/options.hpp"

namespace tutti::scenarios {

/// The flags of `tutti schedule`, except those for the cluster and the output.
struct ScheduleOptions {
  ScheduleRequest request;
  JobOptions job;

  void declare(Flags& flags);
  /// Throws InputError.
  PlacedJob place(const Cluster& cluster) const;
};

}  // namespace tutti::scenarios

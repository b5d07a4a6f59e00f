// Predictions for every algorithm at every size, and what explains each.
#pragma once

#include <optional>

#include "scenarios/study/runner.hpp"
#include "scenarios/study/study.hpp"
#include "sim/predict.hpp"

namespace tutti::scenarios {

/// The link, or the memory of a host, that is busy for longest.
struct Bottleneck {
  bool is_link = true;
  std::uint32_t id = 0;  ///< a LinkId or a HostId
  Seconds busy{};        ///< 0 if nothing was sent
};

struct Explanation {
  Seconds seconds;
  std::uint64_t messages = 0;
  sim::CriticalPath critical_path;
  Bottleneck bottleneck;
};

/// One algorithm at one size. After an interruption it may have neither a result nor a reason.
struct Outcome {
  std::string chosen;  ///< what `auto` ran
  std::string reason;  ///< and why
  std::string skipped;
  bool too_large = false;  ///< why it was skipped; otherwise the algorithm refused
  std::optional<Explanation> result;
  std::vector<double> bytes_by_level;  ///< as Topology::level_names
  /// By LinkId, the share of the time that it is busy; only on request, and at the largest size.
  std::vector<float> link_loads;
};

struct SizeOutcomes {
  Bytes asked;
  Bytes size;  ///< in whole elements and blocks
  Seconds lower_bound;
  std::vector<Outcome> outcomes;  ///< by algorithm
};

/// The predictions of one setting.
struct Grid {
  const CollectiveStudy* study = nullptr;
  const Setting* setting = nullptr;
  std::vector<std::string> algorithms;
  std::vector<SizeOutcomes> sizes;

  /// What the simulator is given for one outcome.
  sim::Case case_of(const SizeOutcomes& at, std::size_t algorithm) const;
  Bandwidth bus_bandwidth(Bytes size, Seconds time) const;
};

/// The grids point to the arguments. Throws InputError, or Error if a simulation fails.
std::vector<Grid> predict_grids(const CollectiveStudy& study, const std::vector<Setting>& settings,
                                const Runner& runner, bool with_link_loads = false);

/// `leaf0->spine1`, `memory of host3`, or `none`.
std::string name_of(const Bottleneck& bottleneck, const Cluster& cluster);

/// The largest part of a critical path.
struct Dominant {
  std::string_view name;  ///< latency, bandwidth, reduction or straggling
  double share = 0;
};
Dominant dominant_of(const Explanation& result);

/// The row of `tutti predict` for an outcome that has a result or was skipped.
Row row_of(const Grid& grid, const SizeOutcomes& at, std::size_t algorithm);
std::vector<Row> rows_of(const std::vector<Grid>& grids);

}  // namespace tutti::scenarios

#include <array>

#include "scenarios/present/common/settings.hpp"
#include "scenarios/present/common/skip.hpp"
#include "scenarios/present/prediction/prediction.hpp"
#include "scenarios/present/prediction/standings.hpp"
#include "scenarios/studies/winners.hpp"

namespace tutti::scenarios {
namespace {

Row prediction_fields(const SizeResult& at, const Prediction& prediction) {
  const CriticalPath& path = prediction.critical_path;
  Row row{{"seconds", prediction.seconds},
          {"algbw", prediction.algbw},
          {"busbw", prediction.busbw},
          {"messages", prediction.messages},
          {"lower_bound_seconds", at.lower_bound},
          {"bound_ratio", prediction.seconds / at.lower_bound},
          {"dominant", name_of(dominant_of(prediction).part)}};
  append(row, bottleneck_fields(prediction.bottleneck));
  append(row, {level_field(prediction),
               {"critical_path", Row{{"latency", path.latency},
                                     {"bandwidth", path.bandwidth},
                                     {"reduction", path.reduction},
                                     {"straggling", path.straggling}}}});
  append(row, accuracy_fields(prediction));
  return row;
}

}  // namespace

std::string_view name_of(Dominant::Part part) {
  static constexpr std::array names{"latency", "bandwidth", "reduction", "straggling"};
  return names[static_cast<std::size_t>(part)];
}

Row row_of(const Grid& grid, const SizeResult& at, const AlgorithmResult& algorithm) {
  Row row{{"collective", name_of(grid.study->collective)}, {"algorithm", algorithm.name}};
  if (!algorithm.chosen.empty())
    append(row, {{"chosen", algorithm.chosen}, {"reason", algorithm.reason}});
  append(row, fields_of(*grid.setting));
  row.push_back({"bytes", at.size});
  append(row, algorithm.prediction ? prediction_fields(at, *algorithm.prediction)
                                   : Row{{"skipped", reason_of(*algorithm.skip)}});
  if (!algorithm.prediction) return row;
  List tied;
  const auto index = static_cast<std::size_t>(&algorithm - at.algorithms.data());
  for (const std::size_t other : ties_of({&at, index})) tied.emplace_back(grid.algorithms[other]);
  if (!tied.empty()) row.push_back({"tied_with", tied});
  if (!algorithm.protocol.empty()) row.push_back({"protocol", algorithm.protocol});
  return row;
}

std::vector<Row> rows_of(const Grids& grids) {
  std::vector<Row> rows;
  for (const Grid& grid : grids) {
    for (const SizeResult& at : grid.sizes) {
      for (const AlgorithmResult& algorithm : at.algorithms) {
        if (algorithm.prediction || algorithm.skip) rows.push_back(row_of(grid, at, algorithm));
      }
    }
  }
  return rows;
}

std::vector<Timing> timings_of(const Grids& grids) {
  std::vector<Timing> timings;
  for (const Grid& grid : grids) {
    for (const SizeResult& at : grid.sizes) {
      for (const AlgorithmResult& algorithm : at.algorithms) {
        if (!algorithm.prediction && !algorithm.skip) continue;
        Timing& timing = timings.emplace_back(Timing{grid.setting, grid.setting->label});
        if (grid.sizes.size() > 1) timing.question = "at " + to_string(at.requested);
        timing.size = at.requested;
        timing.entrant = algorithm.name;
        if (algorithm.prediction) timing.seconds = algorithm.prediction->seconds;
        timing.is_asked_for = is_asked_for(grid, &algorithm - at.algorithms.data());
        timing.is_contender = &at == &grid.sizes.back();
      }
    }
  }
  return timings;
}

}  // namespace tutti::scenarios

#include <fmt/core.h>

#include "scenarios/kinds/study_kind.hpp"
#include "scenarios/present/prediction/caveats.hpp"
#include "scenarios/present/prediction/prediction.hpp"
#include "scenarios/spec/checks.hpp"
#include "scenarios/studies/prediction.hpp"

namespace tutti::scenarios {
namespace {

const yaml::Node& key_or_whole(const yaml::Node& item, std::string_view key) {
  return item.find(key) != nullptr ? item.at(key) : item;
}

Study read_collective(const yaml::Node& item) {
  CollectiveOptions options;
  Flags flags;
  options.declare(flags);
  flags.read_keys(item, study_keys());
  options.partial.collective = item.at("collective").as(parse_collective);
  const CollectiveStudy study = key_or_whole(item, "sizes").blame([&] { return options.study(); });
  key_or_whole(item, "algorithms").blame([&] { algorithms_of(study); });
  key_or_whole(item, "op").blame([&] { element_of(study); });
  return {std::string{name_of(study.collective)}, study};
}

void check_roots(const Study& study, const yaml::Node& item) {
  const auto& subject = std::any_cast<const CollectiveStudy&>(study.subject);
  for (const Setting& setting : study.settings)
    key_or_whole(item, "root").blame([&] { check_root(subject, setting.ranks()); });
}

// Each algorithm at the largest size, the fastest first.
void request_traces(const Study& study, const Grid& grid, std::vector<TraceRequest>& requests) {
  const std::vector<Win> wins = wins_of(grid);
  if (wins.empty()) return;
  const SizeResult& at = *wins.back().at;
  for (const Win& entry : ranking_at(at)) {
    const AlgorithmResult& algorithm = entry.outcome();
    const std::string name = fmt::format("{}: {}, {}, {}", study.name, algorithm.name,
                                         to_string(at.size), grid.setting->label);
    requests.push_back({{{*grid.setting, lower(*grid.study, at.size, algorithm), name}},
                        static_cast<double>(algorithm.prediction->messages)});
  }
}

StudyAnswer answer_collective(const Study& study, const StudyOptions& options) {
  const Grids grids =
      run_study(std::any_cast<const CollectiveStudy&>(study.subject), study.settings, options);
  StudyAnswer answer = answer_from(grids, options);
  answer.warnings = warnings_of(grids);
  for (const Grid& grid : grids) request_traces(study, grid, answer.traces);
  return answer;
}

}  // namespace

StudyKind collective_study_kind() {
  return {.keys = {"collective"},
          .subject = typeid(CollectiveStudy),
          .read = read_collective,
          .check = check_roots,
          .answer = answer_collective,
          .has_timeline = true};
}

}  // namespace tutti::scenarios

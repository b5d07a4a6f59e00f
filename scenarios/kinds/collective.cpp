#include <fmt/core.h>

#include "scenarios/kinds/study_kind.hpp"
#include "scenarios/present/prediction/caveats.hpp"
#include "scenarios/present/prediction/prediction.hpp"
#include "scenarios/spec/checks.hpp"
#include "scenarios/studies/prediction.hpp"
#include "sim/predict/algorithm_request.hpp"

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

bool takes_parameter(Collective collective, const std::string& text, const std::string& name) {
  const sim::AlgorithmRequest request = sim::parse_algorithm(collective, text);
  if (const auto* choice = std::get_if<Choice>(&request))
    return std::ranges::count(choice->algorithm().parameters, name, &Parameter::name) > 0;
  return std::holds_alternative<topology::NcclRequest>(request) &&
         (name == "algorithm" || name == "protocol");
}

// Algorithms that lack the parameter stay as they are, for comparison.
void set_parameter(CollectiveStudy& study, const yaml::Node& value) {
  bool is_taken = false;
  for (std::string& text : study.algorithms) {
    if (!takes_parameter(study.collective, text, value.key())) continue;
    is_taken = true;
    text += fmt::format("{}{}={}", text.find(':') == std::string::npos ? ':' : ',', value.key(),
                        value.text());
  }
  if (!is_taken) value.fail("no algorithm of the study has this parameter");
  study.algorithms = value.blame([&] { return algorithms_of(study); });
}

// Empty unless the variant changes the algorithms or their parameters.
std::vector<std::string> swept_algorithms(const yaml::Node& item) {
  const yaml::Node* list = item.find("swept_algorithms");
  const yaml::Node* parameters = item.find("algorithm");
  if (list == nullptr && parameters == nullptr) return {};
  CollectiveStudy study{item.at("collective").as(parse_collective)};
  Flags flags;
  declare_algorithms(flags, study.algorithms);
  if (list == nullptr) list = item.find("algorithms");
  if (list != nullptr) flags.all().front().read(*list);
  study.algorithms = (list != nullptr ? *list : item).blame([&] { return algorithms_of(study); });
  if (parameters == nullptr) return study.algorithms;
  for (const yaml::Node& value : parameters->entries()) set_parameter(study, value);
  return study.algorithms;
}

std::vector<Setting> place_with_algorithms(const StudyVariant& variant) {
  std::vector<Setting> settings = place_one_job(variant);
  for (Setting& setting : settings) setting.algorithms = swept_algorithms(variant.item);
  return settings;
}

void check_variants(const Study& study, const yaml::Node& item) {
  const auto& subject = std::any_cast<const CollectiveStudy&>(study.subject);
  const std::size_t count = algorithms_of(subject, study.settings.front()).size();
  for (const Setting& setting : study.settings) {
    key_or_whole(item, "root").blame([&] { check_root(subject, setting.ranks()); });
    if (algorithms_of(subject, setting).size() == count) continue;
    item.fail(fmt::format("the variants '{}' and '{}' must have the same number of algorithms",
                          study.settings.front().variant.name, setting.variant.name));
  }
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
          .place = place_with_algorithms,
          .check = check_variants,
          .answer = answer_collective,
          .time = time_settings<CollectiveStudy>,
          .has_timeline = true};
}

}  // namespace tutti::scenarios

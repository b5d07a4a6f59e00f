// A kind of study: how a scenario file states it, and how it is run and reported.
#pragma once

#include <typeindex>

#include "scenarios/present/format/page.hpp"
#include "scenarios/present/format/row.hpp"
#include "scenarios/spec/scenario.hpp"
#include "scenarios/studies/results.hpp"
#include "scenarios/studies/timing.hpp"
#include "scenarios/studies/trace.hpp"

namespace tutti::scenarios {

/// A study in a file, with one variant of its sweep applied.
struct StudyVariant {
  const yaml::Node& item;
  const Cluster& cluster;
  const yaml::Node& job;                ///< the keys of the scenario, the study and the flags
  const std::filesystem::path& folder;  ///< where relative paths start
  const yaml::Node& culprit;            ///< the place to name if the job does not fit
};

/// A setting for each of the job's placements. Throws InputError.
std::vector<Setting> place_one_job(const StudyVariant& variant);

struct StudyAnswer {
  Section section;
  std::vector<Row> rows;
  std::vector<std::string> skips;
  std::vector<std::string> warnings{};
  std::vector<TraceRequest> traces{};
  std::vector<Timing> timings{};  ///< one for each row
};

/// For a result type that has overloads of these five functions in present/.
template <class Cases>
StudyAnswer answer_from(const Cases& cases, const StudyOptions& options) {
  StudyAnswer answer{section_of(cases), rows_of(cases), skips_of(cases)};
  answer.timings = timings_of(cases);
  if (options.link_loads) answer.section.figures = figures_of(cases);
  return answer;
}

/// The functions throw InputError, with the place in the file.
struct StudyKind {
  std::vector<std::string_view> keys;  ///< each marks a study in a file as one of this kind
  std::type_index subject;             ///< the type in Study::subject
  /// Reads the subject, and gives the study its usual name.
  Study (*read)(const yaml::Node& item) = nullptr;
  std::vector<Setting> (*place)(const StudyVariant& variant) = place_one_job;
  /// Checks that the subject fits the settings. Optional.
  void (*check)(const Study& study, const yaml::Node& item) = nullptr;
  /// After a stop, the answer has what was finished.
  StudyAnswer (*answer)(const Study& study, const StudyOptions& options) = nullptr;
  /// The timings of these settings, without the cost of presenting them. It serves `draws`.
  std::vector<Timing> (*time)(const Study& study, const std::vector<Setting>& settings,
                              const StudyOptions& options) = nullptr;
  bool has_timeline = false;
};

/// StudyKind::time, for a subject that `run_study` takes.
template <class Subject>
std::vector<Timing> time_settings(const Study& study, const std::vector<Setting>& settings,
                                  const StudyOptions& options) {
  return timings_of(run_study(std::any_cast<const Subject&>(study.subject), settings, options));
}

#define TUTTI_STUDY_KIND(name) StudyKind name##_study_kind();
#include "scenarios/kinds/list.inc"
#undef TUTTI_STUDY_KIND

const StudyKind& kind_in(const yaml::Node& item);
const StudyKind& kind_of(const Study& study);
/// The keys that every study may have, and those that mark each kind.
std::vector<std::string_view> study_keys();

}  // namespace tutti::scenarios

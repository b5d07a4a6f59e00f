#include "scenarios/kinds/study_kind.hpp"

#include <algorithm>

namespace tutti::scenarios {
namespace {

const std::vector<StudyKind>& study_kinds() {
  static const std::vector<StudyKind> all{
#define TUTTI_STUDY_KIND(name) name##_study_kind(),
#include "scenarios/kinds/list.inc"
#undef TUTTI_STUDY_KIND
  };
  return all;
}

}  // namespace

std::vector<Setting> place_one_job(const StudyVariant& variant) {
  const JobOptions job = read_job(variant.job);
  return variant.culprit.blame([&] { return settings_for(variant.cluster, job, variant.folder); });
}

const StudyKind& kind_in(const yaml::Node& item) {
  for (const StudyKind& kind : study_kinds()) {
    for (const std::string_view key : kind.keys) {
      if (item.find(key) != nullptr) return kind;
    }
  }
  return study_kinds().back();
}

const StudyKind& kind_of(const Study& study) {
  return *std::ranges::find(study_kinds(), std::type_index{study.subject.type()},
                            &StudyKind::subject);
}

std::vector<std::string_view> study_keys() {
  std::vector<std::string_view> keys{"name", "cluster", "job", "sweep", "draws"};
  for (const StudyKind& kind : study_kinds())
    keys.insert(keys.end(), kind.keys.begin(), kind.keys.end());
  return keys;
}

}  // namespace tutti::scenarios

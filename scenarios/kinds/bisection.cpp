#include "scenarios/present/bisection/bisection.hpp"

#include "scenarios/kinds/study_kind.hpp"
#include "scenarios/spec/checks.hpp"

namespace tutti::scenarios {
namespace {

Study read_bisection(const yaml::Node& item) {
  item.allow({"name", "bisection", "cluster", "job", "sweep"});
  BisectionOptions options;
  Flags flags;
  options.declare_methods(flags);
  options.declare(flags);
  flags.read_keys(item.at("bisection"));
  return {"bisection", item.at("bisection").blame([&] { return options.study(); })};
}

void check_flows(const Study& study, const yaml::Node& item) {
  const auto& subject = std::any_cast<const BisectionStudy&>(study.subject);
  item.at("bisection").blame([&] { check_bisection(subject, study.jobs()); });
}

StudyAnswer answer_bisection(const Study& study, const StudyOptions& options) {
  const auto& subject = std::any_cast<const BisectionStudy&>(study.subject);
  return answer_from(run_study(subject, study.settings, options), options);
}

}  // namespace

StudyKind bisection_study_kind() {
  return {.keys = {"bisection"},
          .subject = typeid(BisectionStudy),
          .read = read_bisection,
          .check = check_flows,
          .answer = answer_bisection,
          .time = time_settings<BisectionStudy>};
}

}  // namespace tutti::scenarios

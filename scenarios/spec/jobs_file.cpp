#include "scenarios/spec/jobs_file.hpp"

#include <fmt/core.h>

#include "scenarios/spec/workload/workload_checks.hpp"
#include "scenarios/spec/workload_file.hpp"

namespace tutti::scenarios {
namespace {

void read_program(const yaml::Node& map, JobSpec& spec) {
  const yaml::Node* training = map.find("training");
  if ((training == nullptr) == (map.find("workload") == nullptr))
    map.fail("a job needs either 'workload' or 'training'");
  if (training != nullptr) spec.training = read_training(*training, spec.job);
  spec.workload =
      spec.training ? spec.training->workload : read_workload(map.at("workload"), spec.job);
}

}  // namespace

std::optional<WorkloadStudy> workload_study_in(const yaml::Node& study) {
  std::optional<WorkloadStudy> found;
  for (const std::string_view key : {"workload", "training", "jobs"}) {
    if (study.find(key) == nullptr) continue;
    if (found) study.at(key).fail(fmt::format("the study has '{}' already", found->key));
    found = {key, key == "jobs"};
  }
  return found;
}

JobSpec read_lone_job(const yaml::Node& study, const Setting& setting, yaml::Node keys) {
  keys.set("placement", {yaml::Node::Kind::scalar, setting.placement_name, ""});
  JobSpec spec{{setting, {}}, std::move(keys)};
  spec.name = study.find("name") != nullptr       ? study.text_or_nothing("name")
              : study.find("training") != nullptr ? "training"
                                                  : "workload";
  read_program(study, spec);
  return spec;
}

Setting read_neighbours(const yaml::Node& list, const yaml::Node& common, const Cluster& cluster,
                        const std::filesystem::path& folder) {
  if (list.items().empty() || list.items().size() > max_jobs)
    list.fail(fmt::format("give from 1 to the limit of {} jobs", max_jobs));
  const std::vector<std::string> of_job = job_keys();
  std::vector<std::string_view> known{"name", "start", "workload", "training"};
  known.insert(known.end(), of_job.begin(), of_job.end());

  std::vector<Setting> placed;
  std::vector<JobSpec> jobs;
  for (const yaml::Node& entry : list.items()) {
    entry.allow(known);
    yaml::Node keys = common;
    for (const std::string& key : of_job) {
      if (const yaml::Node* value = entry.find(key)) keys.set(key, *value);
    }
    const JobOptions options = read_job(keys);
    if (options.placements.size() > 1)
      keys.at("placement").fail("jobs take one placement each; sweep over it to compare several");
    const yaml::Node* hosts = entry.find("hosts");
    placed.push_back((hosts != nullptr ? *hosts : entry).blame([&] {
      return settings_for(cluster, options, folder).front();
    }));
    JobSpec& spec = jobs.emplace_back(JobSpec{{placed.back(), {}}, keys});
    spec.name = entry.find("name") != nullptr ? entry.text_or_nothing("name")
                                              : fmt::format("job {}", jobs.size());
    if (const yaml::Node* start = entry.find("start")) spec.start = start->as(parse_seconds);
    read_program(entry, spec);
  }
  try {
    check_neighbours({jobs.begin(), jobs.end()});
  } catch (const FaultAt& fault) {
    fail_at(list, fault);
  }
  placed.front().jobs = std::move(jobs);
  return placed.front();
}

}  // namespace tutti::scenarios

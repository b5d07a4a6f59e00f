// The studies `workload`, `training` and `jobs`.
#include "scenarios/present/workload/workload.hpp"

#include <fmt/core.h>

#include "scenarios/kinds/study_kind.hpp"
#include "scenarios/spec/workload/workload_checks.hpp"
#include "scenarios/spec/workload_file.hpp"
#include "scenarios/studies/culprits.hpp"
#include "scenarios/studies/runner.hpp"

namespace tutti::scenarios {
namespace {

constexpr auto workload_keys = std::to_array<std::string_view>({"workload", "training", "jobs"});

void read_training_job(const yaml::Node& map, const TrainingRequest& request, JobSpec& spec) {
  if (!request.searched.empty()) {
    spec.search = std::make_shared<const LayoutSpace>(layouts_for(request, spec.job));
    return;
  }
  spec.training = plan_training(request.training, spec.job);
  spec.workload = spec.training->workload;
  map.blame([&] { check_workload(spec.workload, spec.job); });
}

// A value that cannot be read is an error at once. Values that do not go together make only this
// variant impossible.
void read_program(const yaml::Node& map, JobSpec& spec, bool may_search) {
  const yaml::Node* training = map.find("training");
  if ((training == nullptr) == (map.find("workload") == nullptr))
    map.fail("a job needs either 'workload' or 'training'");
  yaml::Node keys;
  try {
    if (training != nullptr) {
      const TrainingRequest request = read_training(*training);
      keys = request.keys;
      if (!may_search && !request.searched.empty())
        keys.at(request.searched.front())
            .fail("a layout search ('auto') needs a study of its own, without 'jobs'");
      read_training_job(*training, request, spec);
    } else {
      keys = map.at("workload");
      spec.workload = read_workload(keys);
      check_workload(spec.workload, spec.job);
    }
  } catch (const FaultAt& fault) {
    spec.impossible = {fault.what(), with_place(keys, fault)};
  }
}

Study read_workload_study(const yaml::Node& item) {
  std::string_view found;
  for (const std::string_view key : workload_keys) {
    if (item.find(key) == nullptr) continue;
    if (!found.empty()) item.at(key).fail(fmt::format("the study has '{}' already", found));
    found = key;
  }
  item.allow({"name", found, "cluster", "job", "sweep"});
  return {std::string{found}, WorkloadStudy{.has_neighbours = found == "jobs"}};
}

JobSpec read_lone_job(const yaml::Node& study, const Setting& setting, yaml::Node keys) {
  keys.set("placement", yaml::scalar(setting.placement_name));
  JobSpec spec{{setting, {}}, std::move(keys), setting.request};
  spec.name = study.find("name") != nullptr       ? study.text_or_nothing("name")
              : study.find("training") != nullptr ? "training"
                                                  : "workload";
  read_program(study, spec, /*may_search=*/true);
  return spec;
}

// Each job of the list overrides single keys of `common`.
Setting read_neighbours(const yaml::Node& list, const yaml::Node& common, const Cluster& cluster,
                        const std::filesystem::path& folder) {
  if (list.items().empty() || list.items().size() > max_jobs)
    list.fail(fmt::format("the list must have from 1 job to the limit of {} jobs", max_jobs));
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
      keys.at("placement").fail("each job takes one placement; to compare several, use a sweep");
    const yaml::Node* hosts = entry.find("hosts");
    placed.push_back((hosts != nullptr ? *hosts : entry).blame([&] {
      return settings_for(cluster, options, folder).front();
    }));
    JobSpec& spec = jobs.emplace_back(JobSpec{{placed.back(), {}}, keys, placed.back().request});
    spec.name = entry.find("name") != nullptr ? entry.text_or_nothing("name")
                                              : fmt::format("job {}", jobs.size());
    if (const yaml::Node* start = entry.find("start")) spec.start = start->as(parse_seconds);
    read_program(entry, spec, /*may_search=*/false);
  }
  try {
    check_neighbours({jobs.begin(), jobs.end()});
  } catch (const FaultAt& fault) {
    fail_at(list, fault);
  }
  placed.front().jobs = std::move(jobs);
  return placed.front();
}

std::vector<Setting> place_jobs(const StudyVariant& variant) {
  if (const yaml::Node* list = variant.item.find("jobs"))
    return {read_neighbours(*list, variant.job, variant.cluster, variant.folder)};
  std::vector<Setting> settings = place_one_job(variant);
  for (Setting& setting : settings)
    setting.jobs = {read_lone_job(variant.item, setting, variant.job)};
  return settings;
}

void check_some_possible(const Study& study, const yaml::Node& /*item*/) {
  if (std::ranges::all_of(study.settings, &Setting::impossibility))
    throw InputError(study.settings.front().impossibility()->error);
}

TraceRequest trace_request_for(const Study& study, const WorkloadRun& run) {
  TraceRequest request{run.setting->workloads(), static_cast<double>(run.result.together.messages),
                       run.result.jobs};
  for (std::size_t i = 0; i < request.jobs.size(); ++i) {
    WorkloadJob& job = request.jobs[i];
    job.name = fmt::format("{}: {}{}", study.name, run.study->has_neighbours ? job.name + ", " : "",
                           run.setting->label);
    // A step takes as much room as a message.
    for (const StepResult& step : run.result.jobs[i].by_step)
      request.size += step.calls * job.job.ranks();
  }
  return request;
}

StudyAnswer answer_workloads(const Study& study, const StudyOptions& options) {
  Stages stages{options};
  const double portion = std::ranges::any_of(study.settings, may_have_culprits) ? 0.6 : 1;
  WorkloadRuns runs = run_study(std::any_cast<const WorkloadStudy&>(study.subject), study.settings,
                                stages.next(portion));
  for (const WorkloadRun* run : shown_in_detail(runs))
    runs[run - runs.data()].culprits = culprits_of(*run, stages.next(0.9));
  StudyAnswer answer = answer_from(runs, options);
  for (const WorkloadRun* run : finished_runs(runs))
    answer.traces.push_back(trace_request_for(study, *run));
  return answer;
}

}  // namespace

StudyKind workload_study_kind() {
  return {.keys = {workload_keys.begin(), workload_keys.end()},
          .subject = typeid(WorkloadStudy),
          .read = read_workload_study,
          .place = place_jobs,
          .check = check_some_possible,
          .answer = answer_workloads,
          .time = time_settings<WorkloadStudy>,
          .has_timeline = true};
}

}  // namespace tutti::scenarios

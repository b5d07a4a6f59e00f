// The study `replay`. It is a workload whose steps come from a recording, so the kind `workload`,
// which has the same subject and is listed first, runs and reports it.
#include "scenarios/kinds/replay.hpp"

#include "scenarios/kinds/study_kind.hpp"
#include "scenarios/spec/recordings/replay_options.hpp"
#include "scenarios/spec/workload/workload_checks.hpp"

namespace tutti::scenarios {
namespace {

// The variants of a sweep share a recording for as long as one of them holds it.
std::shared_ptr<const Recording> shared_recording(const std::filesystem::path& path) {
  static thread_local std::map<std::filesystem::path, std::weak_ptr<const Recording>> loaded;
  std::weak_ptr<const Recording>& known = loaded[absolute(path)];
  std::shared_ptr<const Recording> recording = known.lock();
  if (!recording) known = recording = std::make_shared<const Recording>(path);
  return recording;
}

Study read_replay(const yaml::Node& item) {
  item.allow({"name", "replay", "compute_scale", "algorithm", "cluster", "job", "sweep"});
  return {"replay", WorkloadStudy{}};
}

std::vector<Setting> place_replay(const StudyVariant& variant) {
  const yaml::Node& item = variant.item;
  ReplayOptions options;
  Flags flags;
  declare_replay_options(flags, options);
  flags.read_keys(item, {"name", "replay", "cluster", "job", "sweep"});
  const std::filesystem::path path = item.at("replay").path();
  const auto recording = item.at("replay").blame([&] { return shared_recording(path); });
  const JobOptions job = read_job(variant.job);
  Study study = variant.culprit.blame(
      [&] { return replay_study(*recording, options, variant.cluster, job, variant.folder); });
  for (Setting& setting : study.settings) {
    JobSpec& spec = setting.jobs.front();
    spec.recording = recording;
    spec.keys = variant.job;
    spec.keys.set("ranks", yaml::scalar(std::to_string(setting.ranks())));
    spec.keys.set("placement", yaml::scalar(setting.placement_name));
    if (item.find("name") != nullptr) spec.name = item.text_or_nothing("name");
  }
  return study.settings;
}

}  // namespace

Study replay_study(const Recording& recording, const ReplayOptions& options, const Cluster& cluster,
                   JobOptions job, const std::filesystem::path& folder) {
  if (job.job.ranks == 0) job.job.ranks = recording.ranks();
  Study study{"replay", WorkloadStudy{}, settings_for(cluster, job, folder)};
  for (Setting& setting : study.settings) {
    const Replay replay = recording.replay(setting, options);
    check_workload(replay.workload, setting);
    JobSpec spec{{setting, replay.workload, "replay"}, {}, setting.request};
    spec.recorded = replay.recorded;
    spec.notes = replay.notes;
    setting.jobs = {std::move(spec)};
  }
  label_settings(study.settings);
  return study;
}

StudyKind replay_study_kind() {
  return {.keys = {"replay"},
          .subject = typeid(WorkloadStudy),
          .read = read_replay,
          .place = place_replay};
}

}  // namespace tutti::scenarios

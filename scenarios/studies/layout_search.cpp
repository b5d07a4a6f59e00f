// The layouts that the closed form expects to be fastest are simulated first. Then come those whose
// bound says that they might still beat the best.
#include "scenarios/studies/layout_search.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "scenarios/spec/training/closed_form.hpp"
#include "scenarios/studies/runner.hpp"
#include "sim/model/network.hpp"

namespace tutti::scenarios {
namespace {

constexpr std::size_t layouts_shown = 10;
constexpr std::size_t max_finalists = 30;
constexpr std::size_t finalists_at_once = 2;

// Times are for each token, since layouts may differ in their batch.
struct Contender {
  const Training* layout = nullptr;
  Seconds likely;
  std::optional<Seconds> bound{};
};

Seconds for_each_token(Seconds time, const Training& layout) {
  return {time.value / static_cast<double>(layout.batch) / static_cast<double>(layout.sequence)};
}

Seconds simulated_time(const WorkloadRun& run) {
  if (run.result.jobs.empty()) return {std::numeric_limits<double>::infinity()};
  return for_each_token(run.result.jobs.front().seconds,
                        run.setting->jobs.front().training->training);
}

class LayoutSearch {
 public:
  LayoutSearch(const WorkloadStudy& study, const Setting& setting, const StudyOptions& options)
      : study_(study), setting_(setting), space_(*setting.jobs.front().search), options_(options) {}

  WorkloadRuns run() {
    for (const Training& layout : space_.candidates) {
      if (options_.stopped()) break;
      waiting_.push_back({&layout, closed_form(layout, Outlook::likely)});
    }
    std::ranges::stable_sort(waiting_, {}, &Contender::likely);
    Stages stages{options_};
    simulate_next(layouts_shown, stages.next(0.8));
    while (drop_hopeless() && runs_.size() < max_finalists && !options_.stopped())
      simulate_next(finalists_at_once, stages.next(0.2));
    const SearchEffort effort{&setting_, runs_.size(), waiting_.size()};
    runs_.resize(std::min(runs_.size(), layouts_shown));
    for (WorkloadRun& run : runs_) run.search = effort;
    if (runs_.empty()) runs_.push_back({&study_, &setting_, {}});
    return std::move(runs_);
  }

 private:
  Seconds closed_form(const Training& layout, Outlook outlook) const {
    const topology::GpuModel& gpu = topology::host_model(setting_.cluster()).gpus;
    return for_each_token(closed_form_time(layout, setting_, gpu, outlook), layout);
  }

  // Drops the layouts whose bound cannot beat the best. Returns whether any layout is left.
  bool drop_hopeless() {
    if (runs_.empty() || options_.stopped()) return false;
    const Seconds to_beat = (1 - least_search_gain) * simulated_time(runs_.front());
    for (Contender& each : waiting_) {
      if (!each.bound) each.bound = closed_form(*each.layout, Outlook::best);
    }
    std::erase_if(waiting_, [&](const Contender& each) { return each.bound >= to_beat; });
    return !waiting_.empty();
  }

  void simulate_next(std::size_t count, const StudyOptions& options) {
    count = std::min(count, waiting_.size());
    std::vector<std::shared_ptr<const Setting>> settings;
    std::vector<std::vector<WorkloadJob>> cases;
    for (const Contender& each : std::span{waiting_}.first(count)) {
      settings.push_back(setting_with(*each.layout));
      cases.push_back(settings.back()->workloads());
    }
    waiting_.erase(waiting_.begin(), waiting_.begin() + static_cast<std::ptrdiff_t>(count));
    std::vector<WorkloadResult> results = predict_jobs(cases, options);
    for (std::size_t i = 0; i < count; ++i)
      runs_.push_back({&study_, settings[i].get(), std::move(results[i]), settings[i]});
    std::ranges::stable_sort(runs_, {}, simulated_time);
  }

  std::shared_ptr<const Setting> setting_with(const Training& layout) const {
    auto setting = std::make_shared<Setting>(setting_);
    JobSpec& job = setting->jobs.front();
    job.search = nullptr;
    job.training = plan_training(layout, job.job);
    job.workload = job.training->workload;
    std::string values;
    for (const std::string_view key : space_.keys)
      values += fmt::format("{}{}={}", values.empty() ? "" : " ", key, layout_value(layout, key));
    // Without a sweep, the label is the placement's name.
    Variant& variant = setting->variant;
    const bool is_plain = variant.name.empty() && setting->label == "block";
    setting->label = is_plain ? values : fmt::format("{}, {}", setting->label, values);
    variant.name += (variant.name.empty() ? "" : " ") + values;
    return setting;
  }

  const WorkloadStudy& study_;
  const Setting& setting_;
  const LayoutSpace& space_;
  const StudyOptions& options_;
  std::vector<Contender> waiting_;
  WorkloadRuns runs_;
};

}  // namespace

WorkloadRuns search_layouts(const WorkloadStudy& study, const Setting& setting,
                            const StudyOptions& options) {
  return LayoutSearch{study, setting, options}.run();
}

}  // namespace tutti::scenarios

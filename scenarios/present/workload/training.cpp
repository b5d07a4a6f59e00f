#include "scenarios/present/workload/training.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "algorithms/base/text.hpp"
#include "scenarios/present/format/words.hpp"
#include "scenarios/spec/training/memory.hpp"

namespace tutti::scenarios {
namespace {

using MemoryPart = std::pair<std::string_view, Bytes>;

// The largest first.
std::vector<MemoryPart> parts_of_fullest(const TrainingStep& step) {
  const StageMemory& memory = step.memory[fullest_stage(step.memory)];
  std::vector<MemoryPart> parts{{"weights and optimiser", memory.state},
                                {"activations", memory.activations},
                                {"logits", memory.logits},
                                {"unsharded buckets", memory.buffers},
                                {"reserve", memory.reserve}};
  std::erase_if(parts, [](const MemoryPart& part) { return part.second.value == 0; });
  std::ranges::stable_sort(parts, std::greater{}, &MemoryPart::second);
  return parts;
}

std::string search_note(const SearchEffort& effort) {
  const LayoutSpace& space = *effort.origin->jobs.front().search;
  const std::string& variant = effort.origin->variant.name;
  const std::string start =
      fmt::format("The search{} looked at {}", variant.empty() ? "" : " with " + variant,
                  detail::counted(space.possible, "possible layout"));
  if (!space.fits)
    return start + ". None fits in memory, so the result is the layout that needs the least.";
  std::string text = fmt::format("{}, of which {} fit in memory, and simulated {}.", start,
                                 detail::with_commas(space.candidates.size()), effort.simulated);
  if (effort.simulated == space.candidates.size()) return text;
  if (effort.not_ruled_out == 0) {
    return fmt::format(
        "{} An analytic bound shows that no other is more than {} faster than the best.", text,
        percent(least_search_gain));
  }
  return fmt::format(
      "{} An analytic model expects the others to be slower, but its bound does not rule out {} of "
      "them.",
      text, detail::with_commas(effort.not_ruled_out));
}

}  // namespace

Row layout_fields(const Training& layout) {
  return {{"tp", layout.tp},
          {"pp", layout.pp},
          {"cp", layout.cp},
          {"dp", layout.dp},
          {"ep", layout.ep},
          {"virtual_stages", layout.virtual_stages},
          {"microbatch", layout.microbatch},
          {"recompute", layout_value(layout, "recompute")}};
}

Row training_fields(const JobSpec& job, const JobResult& result) {
  const TrainingStep& step = job.training.value();
  List stages;
  for (const StageMemory& each : step.memory) {
    stages.emplace_back(Row{{"bytes", each.total()},
                            {"state_bytes", each.state},
                            {"activation_bytes", each.activations},
                            {"logit_bytes", each.logits},
                            {"buffer_bytes", each.buffers},
                            {"reserve_bytes", each.reserve}});
  }
  const double stated = step.training.gpu_flops;
  Row row{{"parameters", step.parameters},
          {"tokens_per_second", step.tokens / result.seconds.value},
          {"gpu_flops", stated > 0 ? stated : step.flops / job.job.ranks() / result.compute.value},
          {"state_bytes_per_gpu", step.state_per_gpu},
          {"memory_bytes_per_gpu", step.memory_per_gpu},
          {"fits", step.fits},
          {"memory_by_stage", stages}};
  append(row, layout_fields(step.training));
  return row;
}

bool fits_in_memory(const WorkloadRun* run) {
  return std::ranges::all_of(
      run->setting->jobs, [](const JobSpec& job) { return !job.training || job.training->fits; });
}

std::string fit_text(const TrainingStep& step) {
  return step.fits ? "yes" : fmt::format("no: {}", parts_of_fullest(step).front().first);
}

std::string memory_text(const JobSpec& job) {
  const TrainingStep& step = job.training.value();
  std::vector<std::string> parts;
  for (const auto& [name, size] : parts_of_fullest(step))
    parts.push_back(fmt::format("{} {}", name, to_string(size)));
  const Bytes size = topology::host_model(job.job.cluster()).gpus.memory;
  return fmt::format(
      "needs {} {}{} ({})", to_string(step.memory_per_gpu),
      size.value > 0 ? "of a GPU's " + to_string(size) : "of a GPU's memory",
      step.memory.size() > 1 ? fmt::format(" on stage {}", fullest_stage(step.memory)) : "",
      detail::joined(parts));
}

std::vector<std::string> training_notes(const std::vector<const WorkloadRun*>& finished) {
  std::vector<std::string> rates;
  std::vector<std::string> at_stated_rate;
  std::vector<std::string> modelled;
  std::vector<std::string> notes;
  for (const WorkloadRun* run : finished) {
    if (run->search) detail::add_once(notes, search_note(*run->search));
    for (const JobSpec& job : run->setting->jobs) {
      if (!job.training) continue;
      const double rate = job.training->training.gpu_flops;
      if (rate > 0) detail::add_once(rates, fmt::format("{:.4g}", rate / 1e12));
      detail::add_once(rate > 0 ? at_stated_rate : modelled,
                       fmt::format("{:.4g}", job.training->parameters / 1e9));
      if (topology::host_model(job.job.cluster()).gpus.memory.value == 0)
        detail::add_once(notes, "The hosts have no gpu_memory, so every layout is assumed to fit.");
    }
  }
  if (!rates.empty()) {
    notes.push_back(
        fmt::format("Compute time is not simulated: it is the FLOPs of {} billion parameters "
                    "divided by the stated sustained rate of {} TFLOP/s per GPU.",
                    detail::joined(at_stated_rate, " or "), detail::joined(rates, " or ")));
  }
  if (!modelled.empty()) {
    notes.push_back(
        fmt::format("Compute time is not simulated: it is calculated from the operators of {} "
                    "billion parameters, at fitted fractions of the GPU's peak rates. 'tutti "
                    "calibrate' fits those fractions to your own steps.",
                    detail::joined(modelled, " or ")));
  }
  return notes;
}

}  // namespace tutti::scenarios

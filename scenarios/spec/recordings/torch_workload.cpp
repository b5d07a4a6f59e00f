// Turns the step of a PyTorch profiler trace into a workload.
#include <fmt/core.h>

#include <map>
#include <set>

#include "algorithms/base/text.hpp"
#include "scenarios/spec/recordings/replay_options.hpp"
#include "scenarios/spec/recordings/torch_step.hpp"

namespace tutti::scenarios {
namespace {

// The grid of ranks in which each of the step's groups is a run of dimensions. More ranks go to the
// last dimension, which is the data-parallel one in the usual layouts.
class TorchGrid {
 public:
  TorchGrid(const TorchStep& step, Rank ranks) : traced_ranks_(step.ranks) {
    std::set<Rank> cuts{1, step.ranks};
    for (const TorchStep::Call& call : step.calls)
      cuts.insert({call.group.stride, call.group.stride * call.group.size});
    cuts_.assign(cuts.begin(), cuts.end());
    for (std::size_t i = 1; i < cuts_.size(); ++i) {
      if (cuts_[i] % cuts_[i - 1] != 0)
        throw InputError("the trace's process groups do not form a grid of its ranks");
      dimensions.push_back({fmt::format("stride{}", cuts_[i - 1]), cuts_[i] / cuts_[i - 1]});
    }
    if (ranks != step.ranks) resize(step, ranks);
  }

  Workload::Dimensions dimensions_of(TorchStep::Group group) const {
    Workload::Dimensions names;
    for (std::size_t i = 0; i < dimensions.size(); ++i) {
      if (cuts_[i] >= group.stride && cuts_[i] < group.stride * group.size)
        names.push_back(dimensions[i].name);
    }
    return names;
  }

  std::string name_of_call(const TorchStep::Call& call) const {
    const TorchStep::Group group = call.group;
    std::string name{name_of(call.collective)};
    if (group.size == traced_ranks_) return name;
    return group.stride == 1 ? fmt::format("{} among {} neighbours", name, group.size)
                             : fmt::format("{} among ranks {} apart", name, group.stride);
  }

  std::vector<Workload::Group> dimensions;

 private:
  void resize(const TorchStep& step, Rank ranks) {
    bool spans_replicas = false;
    bool exchanges_data = false;
    for (const TorchStep::Call& call : step.calls) {
      if (call.group.size == 1 || call.group.stride * call.group.size != step.ranks) continue;
      spans_replicas = true;
      exchanges_data = exchanges_data || call.collective == Collective::alltoall ||
                       call.collective == Collective::gather ||
                       call.collective == Collective::scatter;
    }
    if (!spans_replicas || exchanges_data) {
      throw InputError(fmt::format(
          "the trace has {}, and only a data-parallel job can be given {}; this one has {}",
          detail::counted(step.ranks, "rank"), ranks,
          exchanges_data ? "an alltoall, a gather or a scatter between its replicas"
                         : "no collective between its replicas"));
    }
    const Rank replica = step.ranks / dimensions.back().size;
    if (ranks % replica != 0) {
      throw InputError(fmt::format(
          "a replica of the traced job has {} ranks, which do not divide {}", replica, ranks));
    }
    dimensions.back().size = ranks / replica;
  }

  Rank traced_ranks_;
  std::vector<Rank> cuts_;
};

// Writes the steps. It reuses `async` names, because a workload may have only so many distinct
// calls, and two calls with different names are distinct.
class TorchSteps {
 public:
  explicit TorchSteps(double compute_scale) : compute_scale_(compute_scale) {}

  void compute_until(Seconds time) {
    if (time <= now_) return;
    steps.push_back({Workload::Compute{compute_scale_ * (time - now_)}, "compute"});
    now_ = time;
  }

  void start(Workload::Call call, std::string name, const TorchStep::Call& traced,
             std::size_t index) {
    compute_until(traced.start);
    if (traced.needed_before > index + 1 || traced.needed > now_) {
      const auto [wait, is_new] = waits_.try_emplace({traced.needed_before, traced.needed});
      if (is_new) {
        wait->second = free_names_.empty() ? fmt::format("call{}", waits_.size())
                                           : free_names_.extract(free_names_.begin()).value();
      }
      call.async = wait->second;
    }
    steps.push_back({std::move(call), std::move(name)});
  }

  void wait_before(std::size_t index) {
    while (!waits_.empty() && waits_.begin()->first.first <= index) {
      auto wait = waits_.extract(waits_.begin());
      compute_until(wait.key().second);
      steps.push_back({Workload::Wait{wait.mapped()}});
      free_names_.insert(std::move(wait.mapped()));
    }
  }

  std::vector<Workload::Step> steps;

 private:
  double compute_scale_;
  Seconds now_;
  std::map<std::pair<std::size_t, Seconds>, std::string> waits_;
  std::set<std::string> free_names_;
};

std::vector<std::string> notes_on(const TorchStep& step, Rank ranks) {
  std::vector<std::string> notes{fmt::format(
      "The trace is one rank's file: rank {} of {} stands for all ranks, so none is late.",
      step.rank, step.ranks)};
  notes.push_back(step.name.empty()
                      ? "The trace marks no steps, so the times are for the whole trace."
                      : fmt::format("Times are those of one step: {}, the median of {}.", step.name,
                                    step.steps_in_trace));
  if (ranks != step.ranks) {
    notes.push_back(
        fmt::format("The job is assumed to be data-parallel: on {} ranks, each has the same "
                    "compute and the same tensors as on {}.",
                    ranks, step.ranks));
  }
  if (std::ranges::count(step.calls, Collective::alltoall, &TorchStep::Call::collective) > 0)
    notes.emplace_back("Each alltoall is assumed to have equal blocks.");
  return notes;
}

}  // namespace

Replay replay_of(const TorchStep& step, const PlacedJob& job, const ReplayOptions& options) {
  const ReplayAlgorithms algorithms =
      algorithms_of(options, job.cluster().gpus() > 0 ? "nccl" : "auto");
  const TorchGrid grid{step, job.ranks()};
  TorchSteps steps{options.compute_scale};
  for (std::size_t i = 0; i < step.calls.size(); ++i) {
    const TorchStep::Call& call = step.calls[i];
    steps.wait_before(i);
    if (call.group.size == 1) continue;
    steps.start({.collective = call.collective,
                 .size = call.size,
                 .group = grid.dimensions_of(call.group),
                 .algorithm = algorithms[static_cast<std::size_t>(call.collective)],
                 .type = call.type},
                grid.name_of_call(call), call, i);
  }
  steps.wait_before(step.calls.size());
  steps.compute_until(step.compute);
  return {{grid.dimensions, std::move(steps.steps)}, step.seconds, notes_on(step, job.ranks())};
}

}  // namespace tutti::scenarios

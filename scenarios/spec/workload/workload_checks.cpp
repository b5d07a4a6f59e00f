#include "scenarios/spec/workload/workload_checks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "algorithms/base/spelling.hpp"
#include "algorithms/base/text.hpp"
#include "algorithms/runtime/layout.hpp"
#include "scenarios/spec/workload/fault.hpp"
#include "scenarios/spec/workload/rank_grid.hpp"
#include "sim/predict/algorithm_request.hpp"

namespace tutti::scenarios {
namespace {

using Steps = std::vector<Workload::Step>;

constexpr std::size_t max_different_steps = 1000;
// Each rank keeps its times for each name, and each group its algorithm for each call.
constexpr std::size_t max_steps_times_ranks = std::size_t{1} << 26U;
constexpr double max_iterations_in_all = 1e12;
constexpr Seconds max_step_time{1e6};

void list_async_names(const Steps& steps, std::vector<std::string>& names) {
  for (const Workload::Step& step : steps) {
    std::visit(
        [&](const auto& action) {
          if constexpr (requires { action.steps; }) list_async_names(action.steps, names);
          if constexpr (requires { action.async; }) {
            if (!action.async.empty()) detail::add_once(names, action.async);
          }
        },
        step.action);
  }
}

void check_time(Seconds time) {
  if (!(time.value >= 0 && time <= max_step_time))
    throw InputError(
        fmt::format("the time must be from 0 to the limit of {:.0f} s", max_step_time.value));
}

void check_step_size(Bytes size) {
  if (size > max_step_size)
    throw InputError(fmt::format("the size is above the limit of {}", to_string(max_step_size)));
}

void check_matrix(const Workload::Call& call, Rank ranks) {
  if (call.size.value > 0 || call.skew != 1)
    throw InputError("a matrix replaces size and skew, so leave those out");
  const auto fits = [&](const auto& row) { return std::ssize(row) == ranks; };
  if (!fits(call.matrix) || !std::ranges::all_of(call.matrix, fits))
    throw InputError(
        fmt::format("a group has {0} ranks, so it needs {0} rows of {0} sizes", ranks));
  for (const std::vector<Bytes>& row : call.matrix) std::ranges::for_each(row, check_step_size);
}

template <class Check>
auto at_path(FaultAt::Path path, const std::string& key, const Check& check) {
  try {
    return check();
  } catch (const InputError& error) {
    path.push_back(key);
    throw FaultAt{std::move(path), error.what()};
  }
}

class WorkloadChecker {
 public:
  WorkloadChecker(const Workload& workload, const PlacedJob& job)
      : job_(job),
        world_(job.placement().group()),
        grid_(at_path({}, "groups", [&] { return RankGrid{workload.groups, job.ranks()}; })) {}

  void check_all(const Steps& steps) {
    check(steps);
    for (const auto& [channel, balance] : balances_) {
      const auto odd = std::ranges::find_if(balance.by_sender, [](const Traffic& each) {
        return each.messages != 0 || each.bytes != 0;
      });
      if (odd == balance.by_sender.end()) continue;
      const auto sender = odd - balance.by_sender.begin();
      throw FaultAt{
          balance.last_step,
          fmt::format("what rank {} of a group sends to rank {} differs in {} from what "
                      "that rank receives; a 'send: {}' needs a 'recv: {}' to match",
                      sender, sender + channel.second, odd->messages != 0 ? "number" : "size",
                      channel.second, -channel.second)};
    }
  }

 private:
  struct Loop {
    const Workload::Repeat* repeat;
    RankGrid::Mask varies_over;
  };

  // Sent minus received. The counts may wrap around, since only 0 matters.
  struct Traffic {
    std::uint64_t messages = 0;
    std::uint64_t bytes = 0;
  };
  struct Balance {
    std::vector<Traffic> by_sender;
    FaultAt::Path last_step;
  };

  template <class Check>
  auto at(const std::string& key, const Check& check) const {
    return at_path(path_, key, check);
  }

  void check(const Steps& steps) {
    path_.emplace_back("steps");
    steps_ += steps.size();
    if (steps.empty()) throw FaultAt{path_, "the list of steps is empty"};
    if (steps_ > max_steps) {
      throw FaultAt{path_, fmt::format("a workload has a limit of {}; use repeat",
                                       detail::counted(max_steps, "step"))};
    }
    for (std::size_t i = 0; i < steps.size(); ++i) {
      count_if_different(steps[i]);
      path_.push_back(std::to_string(i));
      std::visit([this](const auto& action) { check(action); }, steps[i].action);
      path_.pop_back();
    }
    path_.pop_back();
  }

  void count_if_different(const Workload::Step& step) {
    if (std::holds_alternative<Workload::Repeat>(step.action) ||
        std::holds_alternative<Workload::Wait>(step.action))
      return;
    const auto* call = std::get_if<Workload::Call>(&step.action);
    const bool has_new_name = step.name.empty() || names_.insert(step.name).second;
    if (!has_new_name && (call == nullptr || std::ranges::count(calls_, *call) > 0)) return;
    const std::size_t limit = std::min(max_different_steps, max_steps_times_ranks / grid_.ranks());
    if (++different_steps_ <= limit) return;
    throw FaultAt{
        path_, fmt::format("a workload on {} has a limit of {} that differ or have no "
                           "name; use repeat",
                           detail::counted(grid_.ranks(), "rank"), detail::counted(limit, "step"))};
  }

  void check(const Workload::Compute& compute) const {
    at("compute", [&] { check_time(compute.time); });
  }

  void check(const Workload::Call& call) {
    const RankGrid::Mask mask = at("group", [&] { return mask_for_call(call); });
    if (std::ranges::count(calls_, call) > 0) return;
    const Rank ranks = grid_.group_size(mask);
    at("size", [&] { check_step_size(call.size); });
    at("op", [&] { element_of(call); });
    at("root", [&] {
      if (call.root < 0 || call.root >= ranks)
        throw InputError(fmt::format("the ranks of a group are 0 to {}", ranks - 1));
    });
    at(call.matrix.empty() ? "skew" : "matrix", [&] {
      if (is_uneven(call) && call.collective != Collective::alltoall)
        throw InputError("this key applies only to alltoall");
      if (!call.matrix.empty()) check_matrix(call, ranks);
      if (!(call.skew >= 1 && call.skew <= ranks))
        throw InputError(fmt::format("the skew must be from 1 to the {} ranks of a group", ranks));
    });
    at("algorithm", [&] { check_algorithm(call, mask); });
    if (!call.async.empty()) detail::add_once(started_, call.async);
    calls_.push_back(call);
  }

  RankGrid::Mask mask_for_call(const Workload::Call& call) const {
    const RankGrid::Mask mask = grid_.mask_of(call.group);
    for (const Loop& loop : loops_) {
      if (grid_.group_size(loop.varies_over & mask) == 1) continue;
      throw InputError("the ranks of a group would repeat this call different numbers of times");
    }
    return mask;
  }

  void check_algorithm(const Workload::Call& call, RankGrid::Mask mask) const {
    const sim::AlgorithmRequest request = sim::parse_algorithm(call.collective, call.algorithm);
    // `auto` always finds an algorithm, and asking it here would be slow.
    if (std::holds_alternative<sim::AutoRequest>(request)) return;
    for (Rank group = 0; group < grid_.groups(mask); ++group) {
      sim::resolve(request, job_.cluster(), job_.placement(),
                   shape_of(call, world_.subset(grid_.members(mask, group))), element_of(call),
                   nullptr);
    }
  }

  void check(const Workload::Transfer& transfer) {
    const RankGrid::Mask mask = at("group", [&] { return grid_.mask_of(transfer.group); });
    const std::vector<Rank> members = grid_.members(mask, 0);
    const auto ranks = static_cast<Rank>(members.size());
    at("size", [&] { check_step_size(transfer.size); });
    if (transfer.to == 0 && transfer.from == 0)
      throw FaultAt{path_, "a distance of 0 would be the rank itself"};
    // A sweep may leave a group with one rank, which then sends nothing.
    if (ranks > 1 && std::max(std::fabs(transfer.to), std::fabs(transfer.from)) >= ranks)
      throw FaultAt{path_, fmt::format("the distance does not fit a group of {} ranks", ranks)};
    for (Rank rank = 0; rank < ranks && ranks > 1; ++rank) {
      const std::uint64_t times = iterations_of(members[rank]);
      const auto peer_at = [&](Rank distance) {
        return transfer.periodic ? (rank + distance + ranks) % ranks : rank + distance;
      };
      if (transfer.to != 0) count(mask, rank, peer_at(transfer.to), times, transfer.size);
      if (transfer.from != 0) count(mask, peer_at(transfer.from), rank, -times, transfer.size);
    }
    if (!transfer.async.empty()) detail::add_once(started_, transfer.async);
  }

  void count(RankGrid::Mask mask, Rank from, Rank to, std::uint64_t messages, Bytes size) {
    const Rank ranks = grid_.group_size(mask);
    if (std::min(from, to) < 0 || std::max(from, to) >= ranks) return;
    Balance& balance = balances_[{mask, to - from}];
    balance.by_sender.resize(ranks);
    balance.by_sender[from].messages += messages;
    balance.by_sender[from].bytes += messages * size.value;
    if (std::min(from, to) == 0) balance.last_step = path_;
  }

  std::uint64_t iterations_of(Rank rank) const {
    std::uint64_t times = 1;
    for (const auto& [repeat, mask] : loops_) times *= repeat->counts[grid_.position(rank, mask)];
    return times;
  }

  void check(const Workload::Wait& wait) const {
    if (std::ranges::count(started_, wait.name) > 0) return;
    const std::vector<std::string_view> known{started_.begin(), started_.end()};
    at("wait", [&] {
      throw InputError(known.empty() ? fmt::format("no earlier step has 'async: {}'", wait.name)
                                     : detail::unknown_name("background call", wait.name, known));
    });
  }

  void check(const Workload::Repeat& repeat) {
    const RankGrid::Mask mask = at("group", [&] { return grid_.mask_of(repeat.group); });
    const double outer_iterations = iterations_;
    at("repeat", [&] {
      if (repeat.counts.size() != 1 && std::ssize(repeat.counts) != grid_.group_size(mask)) {
        throw InputError(fmt::format("give one count, or one for each of the group's {} ranks",
                                     grid_.group_size(mask)));
      }
      iterations_ *= static_cast<double>(std::ranges::max(repeat.counts));
      if (iterations_ > max_iterations_in_all) {
        throw InputError(fmt::format(
            "multiplied by the repeats around it, the count is above the limit of {:.0f}",
            max_iterations_in_all));
      }
    });
    const auto [least, most] = std::ranges::minmax(repeat.counts);
    // An iteration may wait for what the one before it started.
    if (most > 1) list_async_names(repeat.steps, started_);
    loops_.push_back({&repeat, least == most ? 0 : mask});
    check(repeat.steps);
    loops_.pop_back();
    iterations_ = outer_iterations;
  }

  const PlacedJob& job_;
  const Group world_;
  RankGrid grid_;
  FaultAt::Path path_;
  std::size_t steps_ = 0;
  std::size_t different_steps_ = 0;
  std::set<std::string> names_;
  std::vector<Workload::Call> calls_;  // already checked
  double iterations_ = 1;
  std::vector<Loop> loops_;
  std::vector<std::string> started_;
  std::map<std::pair<RankGrid::Mask, Rank>, Balance> balances_;  // by group and distance
};

}  // namespace

void check_workload(const Workload& workload, const PlacedJob& job) {
  if (!workload.recorded) return WorkloadChecker{workload, job}.check_all(workload.steps);
  if (!workload.steps.empty() || !workload.groups.empty())
    throw InputError("the workload of a recording cannot have steps or groups of its own");
}

void check_neighbours(const std::vector<WorkloadJob>& jobs) {
  if (jobs.empty() || jobs.size() > max_jobs)
    throw InputError(fmt::format("the number of jobs must be from 1 to the limit of {}", max_jobs));
  const Cluster& cluster = jobs.front().job.cluster();
  std::vector<const WorkloadJob*> owners(cluster.hosts());
  for (const WorkloadJob& each : jobs) {
    const std::string index = std::to_string(&each - jobs.data());
    if (&each.job.cluster().topology() != &cluster.topology())
      throw FaultAt{{index}, "all jobs must be placed on copies of one Cluster"};
    if (&*std::ranges::find(jobs, each.name, &WorkloadJob::name) != &each)
      throw FaultAt{{index, "name"}, fmt::format("two jobs are called '{}'", each.name)};
    at_path({index}, "start", [&] { check_time(each.start); });
    for (Rank rank = 0; rank < each.job.ranks(); ++rank) {
      const WorkloadJob*& owner = owners[each.job.placement().locations[rank].host];
      if (owner != nullptr && owner != &each) {
        throw FaultAt{{index, "hosts"},
                      fmt::format("the jobs '{}' and '{}' overlap on {}", owner->name, each.name,
                                  each.job.host_of(rank))};
      }
      owner = &each;
    }
  }
}

bool is_uneven(const Workload::Call& call) { return call.skew != 1 || !call.matrix.empty(); }

Element element_of(const Workload::Call& call) {
  return tutti::element_of(call.type, reduces(call.collective) ? call.op : Op::none);
}

Shape shape_of(const Workload::Call& call, const Group& group) {
  const Element element = element_of(call);
  return {.collective = call.collective,
          .group = &group,
          .count = is_uneven(call) ? 0
                                   : detail::count_for_size(call.collective, call.size,
                                                            {element.size}, group.size()),
          .element_size = {element.size},
          .root = has_root(call.collective) ? call.root : 0,
          .commutative = element.commutative,
          .equal_blocks = !is_uneven(call)};
}

}  // namespace tutti::scenarios

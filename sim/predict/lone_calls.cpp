#include "sim/predict/lone_calls.hpp"

#include <set>
#include <unordered_map>

namespace tutti::sim {
namespace {

// How one rank makes its job's calls.
struct CallCensus {
  void add(const PlanStep& step, double iterations) {
    if (const auto* call = std::get_if<CallStep>(&step)) {
      times[{call->call, call->label}] += iterations;
      if (call->handle) in_background.insert(call->call);
    } else if (const auto* transfer = std::get_if<TransferStep>(&step)) {
      transfers_in_background = transfers_in_background || transfer->handle;
    }
  }

  std::map<std::pair<std::size_t, Label>, double> times;  // by call and label
  std::set<std::size_t> in_background;
  bool transfers_in_background = false;
};

bool needs_processors(const Cluster& cluster, const JobPlan& job) {
  return std::ranges::any_of(job.calls, [&](const GroupCall& call) {
    return std::ranges::count(call.by_group, topology::CostModel{cluster.topology()},
                              &ResolvedCall::costs) > 0;
  });
}

// The classes of the links that some queues use.
std::set<topology::LinkId> link_classes(const Cluster& cluster, const JobPlan& job, Rank rank,
                                        const auto& queues, const Classes& links) {
  const std::vector<topology::RankLocation>& locations = job.placement->locations;
  std::set<topology::LinkId> used;
  topology::Route route;
  for (const Outline::Queue& queue : queues) {
    topology::find_route(cluster, locations[rank], locations[queue.to], queue.options, route);
    for (const topology::LinkId id : route.links) used.insert(links.first_of(id));
  }
  return used;
}

}  // namespace

double find_lone_calls(const Cluster& cluster, JobRun& job, Symmetry& symmetry) {
  const JobPlan& plan = job.plan;
  const Classes& classes = symmetry.folding.ranks;
  std::vector<Rank> ranks;
  for (const auto& each : symmetry.representatives) ranks.push_back(each.first);
  const Outline outline = outline_by_call(cluster, job, ranks);
  const bool processors_matter = needs_processors(cluster, plan);

  // A link has an owner if only calls of that rank use it, and they are all candidates.
  constexpr Rank nobody = -1;
  std::unordered_map<topology::LinkId, Rank> owners;
  std::map<std::pair<Rank, std::size_t>, std::set<topology::LinkId>> candidates;
  std::map<Rank, CallCensus> censuses;
  for (std::size_t list = 0; const Rank rank : ranks) {
    CallCensus& census = censuses[rank];
    plan.for_each_step(rank, [&](const PlanStep& step, double times) { census.add(step, times); });
    const bool is_disturbed =
        processors_matter && (census.transfers_in_background || !census.in_background.empty());
    const auto is_alike = [&](Rank peer) { return std::cmp_equal(classes.first_of(peer), rank); };
    for (std::size_t call = 0; call <= plan.calls.size(); ++call, ++list) {
      auto links = link_classes(cluster, plan, rank, outline.queues[list], symmetry.folding.links);
      const bool is_candidate = call < plan.calls.size() && !is_disturbed &&
                                !census.in_background.contains(call) &&
                                std::ranges::all_of(outline.peers[list], is_alike);
      for (const topology::LinkId id : links) {
        Rank& owner = owners.try_emplace(id, rank).first->second;
        if (!is_candidate || owner != rank) owner = nobody;
      }
      if (is_candidate && !links.empty()) candidates[{rank, call}] = std::move(links);
    }
  }

  double saved = 0;
  for (const Rank rank : ranks) {
    for (const auto& [step, times] : censuses[rank].times) {
      const auto [call, label] = step;
      const auto found = candidates.find({rank, call});
      const auto is_own = [&](topology::LinkId id) { return owners[id] == rank; };
      if (times < 2 || found == candidates.end() || !std::ranges::all_of(found->second, is_own))
        continue;
      symmetry.representatives[rank].lone_calls.push_back({call, label, times});
      const Split& split = plan.splits[plan.calls[call].split];
      const std::uint32_t group = split.member(rank).group;
      saved += (times - 1) * classes.size_of(rank) *
               load_of(plan.calls[call].by_group[group].stated) / split.groups[group]->size();
    }
  }
  return saved;
}

}  // namespace tutti::sim

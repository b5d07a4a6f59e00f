#include "sim/predict.hpp"

#include <algorithm>
#include <deque>
#include <map>

#include "algorithms/core/layout.hpp"
#include "sim/simulation.hpp"

namespace tutti::sim {
namespace {

// A rank that is one coroutine, resumed inside SimGrid's callbacks. Its buffers have only sizes.
class SizesOnlyRank final : public SimulatedEndpoint {
 public:
  using SimulatedEndpoint::SimulatedEndpoint;

  void progress(bool /*wait*/) override {}
  void allocate(detail::Buffer& /*buffer*/, const Element& /*element*/) override {}
  void release(detail::Buffer& /*buffer*/, const Element& /*element*/) noexcept override {}

  void wake() override {
    if (finished) return;
    task.start();
    resume_ready();
    if (!task.done()) return;
    finished = true;
    finish = simulation().now();
    path = simulation().cause();
    task = {};
  }

  detail::Call call;
  detail::Buffer data;
  detail::Buffer input;
  Task task;
  bool finished = false;
  Seconds finish;
  CriticalPath path;
};

// Runs the task that `program(rank, channel)` gives for each rank.
template <class Program>
Prediction run(const Cluster& cluster, const topology::Placement& placement,
               Simulation::Settings settings, detail::Call call, const Program& program) {
  const Group world{placement.hierarchy};
  Simulation simulation{cluster, placement, settings};
  std::vector<Seconds> delays(placement.seats.size());
  for (const Straggler& straggler : placement.stragglers)
    delays.at(straggler.rank) += straggler.delay;

  std::deque<SizesOnlyRank> ranks;
  call.group = &world;
  for (Rank r = 0; r < placement.ranks(); ++r) {
    SizesOnlyRank& rank = ranks.emplace_back(simulation, r);
    rank.call = call;
    rank.call.endpoint = &rank;
    rank.task = program(rank, Channel{rank.call, world, r});
    simulation.wake_after(delays[r], r);
  }
  Engine::instance().run();

  const bool all_finished = std::ranges::all_of(ranks, &SizesOnlyRank::finished);
  if (const std::string ends = simulation.loose_ends(); !ends.empty() || !all_finished) {
    throw CommunicationError((all_finished ? "messages were left over:" : "deadlock:") + ends);
  }
  Prediction prediction = std::move(simulation.record());
  for (const SizesOnlyRank& rank : ranks) prediction.rank_seconds.push_back(rank.finish);
  const SizesOnlyRank& last = *std::ranges::max_element(ranks, {}, &SizesOnlyRank::finish);
  prediction.seconds = last.finish;
  prediction.critical_path = last.path;
  return prediction;
}

// The time of each rank's incoming flow.
std::vector<Seconds> time_flows(const Cluster& cluster, const topology::Placement& placement,
                                const std::vector<bisection::Flow>& flows, Bytes size,
                                std::size_t reps) {
  const std::vector<bisection::Partners> partners =
      bisection::partners_of(flows, placement.ranks());
  std::vector<Seconds> incoming(placement.seats.size());
  run(cluster, placement, {}, {.signature = {.protocol = true}},
      [&](SizesOnlyRank& rank, Channel channel) {
        rank.data.count = 2 * size.value;
        return bisection::time_round(channel, rank.data.whole(), partners[rank.rank()], reps,
                                     &incoming[rank.rank()]);
      });
  return incoming;
}

// All that a flow's time depends on when it is alone: its path's latency and slowest link.
std::pair<Seconds, Bandwidth> path_class(const Cluster& cluster, topology::Seat from,
                                         topology::Seat to) {
  if (from.host == to.host) return {};
  std::vector<topology::LinkId> links;
  topology::route(cluster, from, to, links);
  Seconds latency;
  Bandwidth slowest{std::numeric_limits<double>::infinity()};
  for (const topology::LinkId id : links) {
    latency += topology::link(cluster, id).latency;
    slowest = std::min(slowest, topology::link(cluster, id).goodput);
  }
  return {latency, slowest};
}

}  // namespace

Prediction predict(const Cluster& cluster, const topology::Placement& placement, const Case& what) {
  const Collective collective = what.choice.algorithm().collective;
  const Arguments shared =
      detail::even_arguments(what.choice, what.count, placement.ranks(), what.root);
  const detail::Signature signature{.count = what.count,
                                    .root = what.root,
                                    .collective = collective,
                                    .type = what.element.type,
                                    .op = what.element.op};
  return run(cluster, placement, {.trace = what.trace, .max_messages = what.max_messages},
             {.element = what.element, .signature = signature},
             [&](SizesOnlyRank& rank, Channel channel) {
               const detail::Extents extents = detail::extents_of(collective, shared, rank.rank());
               rank.data.count = extents.data;
               rank.input.count = collective == Collective::alltoall ? extents.input : 0;
               Arguments arguments = shared;
               arguments.data = rank.data.whole();
               arguments.input = rank.input.whole();
               return what.choice.run(channel, arguments);
             });
}

std::vector<FlowTime> predict_round(const Cluster& cluster, const topology::Placement& placement,
                                    const std::vector<bisection::Flow>& flows, Bytes size,
                                    std::size_t reps) {
  const std::vector<Seconds> incoming = time_flows(cluster, placement, flows, size, reps);
  std::map<std::pair<Seconds, Bandwidth>, Seconds> alone;
  std::vector<FlowTime> times;
  for (const bisection::Flow& flow : flows) {
    const topology::Seat from = placement.seats[flow.from];
    const topology::Seat to = placement.seats[flow.to];
    const auto [known, is_new] = alone.try_emplace(path_class(cluster, from, to));
    if (is_new) {
      const topology::Placement pair{
          .seats = {from, to}, .hierarchy = Hierarchy{2}, .stragglers = {}};
      known->second = time_flows(cluster, pair, {{0, 1}}, size, reps)[1];
    }
    times.push_back({incoming[flow.to], known->second});
  }
  return times;
}

}  // namespace tutti::sim

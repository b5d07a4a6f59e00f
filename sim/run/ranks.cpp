#include "sim/run/ranks.hpp"

#include <algorithm>
#include <deque>
#include <tutti/error.hpp>

#include "algorithms/runtime/layout.hpp"
#include "algorithms/runtime/pool.hpp"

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

  void begin_protocol(Bytes size) {
    call.element = {};
    call.state = nullptr;
    call.signature = {.protocol = true};
    data.count = size.value;
  }

  Request delay(Seconds time) {
    auto* operation = new (detail::take_block(sizeof(detail::Operation)))
        detail::Operation{.call = &call, .kind = detail::Operation::Kind::copy};
    Request request{operation};
    simulation().post_delay(rank(), *operation, time);
    return request;
  }

  detail::Call call;
  detail::Buffer data;
  detail::Buffer input;
  Task task;
  bool finished = false;
  Seconds finish;
  Seconds incoming;
  CriticalPath path;
};

// A step with what all ranks share of it.
struct PreparedCollective {
  const CollectiveStep* step;
  Arguments arguments;

  Task start(SizesOnlyRank& rank, Channel channel) const {
    const Collective collective = step->choice.algorithm().collective;
    rank.call.element = step->element;
    rank.call.signature = {.count = step->count,
                           .root = step->root,
                           .collective = collective,
                           .type = step->element.type,
                           .op = step->element.op};
    const detail::Extents extents = detail::extents_of(collective, arguments, rank.rank());
    rank.data.count = extents.data;
    rank.input.count = collective == Collective::alltoall ? extents.input : 0;
    Arguments own = arguments;
    own.data = rank.data.whole();
    own.input = rank.input.whole();
    rank.call.state = step->nccl ? &*step->nccl : nullptr;
    rank.begin(rank.call);
    return step->nccl ? launch(&rank, step, channel, own) : step->choice.run(channel, own);
  }

  static Task launch(SizesOnlyRank* rank, const CollectiveStep* step, Channel channel,
                     Arguments arguments) {
    if (step->nccl) co_await rank->delay(step->nccl->launch);
    co_await step->choice.run(channel, arguments);
  }
};

struct PreparedFlows {
  const FlowStep* step;
  std::vector<bisection::Partners> partners;

  Task start(SizesOnlyRank& rank, Channel channel) const {
    rank.begin_protocol({2 * step->size.value});
    return bisection::time_round(channel, rank.data.whole(), partners[rank.rank()], step->reps,
                                 &rank.incoming);
  }
};

struct PreparedProtocol {
  const ProtocolStep* step;

  Task start(SizesOnlyRank& rank, Channel channel) const {
    rank.begin_protocol(step->size);
    return step->run(channel, rank.data.whole());
  }
};

using PreparedStep = std::variant<PreparedCollective, PreparedFlows, PreparedProtocol>;

PreparedStep prepare(const ProtocolStep& step, Rank /*ranks*/) { return PreparedProtocol{&step}; }

PreparedStep prepare(const CollectiveStep& step, Rank ranks) {
  return PreparedCollective{&step,
                            detail::even_arguments(step.choice, step.count, ranks, step.root)};
}

PreparedStep prepare(const FlowStep& step, Rank ranks) {
  return PreparedFlows{&step, bisection::partners_of(step.flows, ranks)};
}

Task start_step(const PreparedStep& step, SizesOnlyRank& rank) {
  const Channel channel{rank.call, *rank.call.group, rank.rank()};
  return std::visit([&](const auto& prepared) { return prepared.start(rank, channel); }, step);
}

Task run_steps(SizesOnlyRank* rank, const std::vector<PreparedStep>* steps) {
  for (const PreparedStep& step : *steps) co_await start_step(step, *rank);
}

}  // namespace

Result run_workload(Simulation& simulation, const topology::Placement& placement,
                    const Group& world, const Workload& workload, TimeGrid* grid) {
  std::vector<PreparedStep> steps;
  for (const Step& step : workload) {
    steps.push_back(
        std::visit([&](const auto& each) { return prepare(each, world.size()); }, step));
  }
  std::vector<Seconds> delays(placement.locations.size());
  for (const Straggler& straggler : placement.stragglers)
    delays.at(straggler.rank) += straggler.delay;

  std::deque<SizesOnlyRank> ranks;
  for (Rank r = 0; r < placement.ranks(); ++r) {
    SizesOnlyRank& rank = ranks.emplace_back(simulation, r);
    rank.call = {.endpoint = &rank, .group = &world};
    rank.task = run_steps(&rank, &steps);
    simulation.wake_after(delays[r], r);
  }
  Engine::instance().run(grid);

  const bool all_finished = std::ranges::all_of(ranks, &SizesOnlyRank::finished);
  if (const std::string ends = simulation.loose_ends(); !ends.empty() || !all_finished) {
    throw CommunicationError((all_finished ? "messages were left over:" : "deadlock:") + ends);
  }
  Result result = simulation.take_record();
  for (const SizesOnlyRank& rank : ranks) {
    result.rank_seconds.push_back(rank.finish);
    result.incoming_seconds.push_back(rank.incoming);
  }
  const SizesOnlyRank& last = *std::ranges::max_element(ranks, {}, &SizesOnlyRank::finish);
  result.seconds = last.finish;
  result.critical_path = last.path;
  return result;
}

}  // namespace tutti::sim

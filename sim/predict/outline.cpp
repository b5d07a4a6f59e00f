#include "sim/predict/outline.hpp"

#include <array>
#include <bit>
#include <unordered_set>

#include "algorithms/runtime/payload.hpp"
#include "algorithms/runtime/switch_leg.hpp"
#include "sim/predict/sizes_only_call.hpp"

namespace tutti::sim {
namespace {

using detail::Operation;

struct NoOutline : std::exception {};

// Completes every operation at once, and adds it to the outline of the rank that it is following.
class Outliner final : public detail::Endpoint, detail::Observer {
 public:
  Outliner(const Cluster& cluster, std::size_t ranks)
      : host_costs_(cluster.topology()), places_(ranks, unused) {
    observer = this;
  }

  void follow(JobRun& job, Rank rank) {
    first_rank_ = job.first_rank;
    digest_.add(job.first_rank);
    follow_steps(job.plan, rank);
    for (const GroupCall& call : job.plan.calls) follow(job, call, rank);
    end_lists();
  }

  void follow_by_call(JobRun& job, Rank rank) {
    for (const GroupCall& call : job.plan.calls) {
      follow(job, call, rank);
      end_lists();
    }
    follow_steps(job.plan, rank);
    end_lists();
  }

  Outline outline;

 private:
  static constexpr std::uint32_t unused = -1;

  void end_lists() {
    outline.peers.end_list();
    outline.queues.end_list();
    for (const Rank peer : outline.peers[outline.digests.size()]) places_[peer] = unused;
    outline.digests.push_back(std::exchange(digest_, {}));
    serial_ = 0;
    queues_by_place_.clear();
    own_queues_.clear();
  }

  // All but the calls, which are followed once each.
  void follow_steps(const JobPlan& job, Rank rank) {
    job.for_each_step(rank, [&](const PlanStep& step, double /*times*/) {
      if (std::holds_alternative<FlowStep>(step) || std::holds_alternative<ProtocolStep>(step) ||
          std::holds_alternative<StreamStep>(step))
        throw NoOutline{};
      if (const auto* transfer = std::get_if<TransferStep>(&step)) follow(job, *transfer, rank);
      if (const auto* repeat = std::get_if<RepeatStep>(&step))
        digest_.add(job.iterations_of(*repeat, rank));
    });
  }

  void follow(const JobPlan& job, const TransferStep& step, Rank rank) {
    const Split& split = job.splits[step.split];
    const Split::Member member = split.member(rank);
    const Group& group = *split.groups[member.group];
    SizesOnlyCall call{{.endpoint = this, .group = &group}, {.costs = &host_costs_}};
    call.data.count = step.size.value;
    digest_.add(0);
    run(transfer({call, group, member.rank}, step, call.data.whole()));
  }

  void follow(JobRun& job, const GroupCall& planned, Rank rank) {
    const Split& split = job.plan.splits[planned.split];
    const Split::Member member = split.member(rank);
    const ResolvedCall& what = planned.by_group[member.group];
    SizesOnlyCall call{{.endpoint = this,
                        .group = split.groups[member.group],
                        .sampling = job.sampling_of(planned).loops}};
    const Arguments arguments = call.prepare(planned, member);
    const auto known = std::ranges::find(cost_models_, what.costs);
    digest_.add(known - cost_models_.begin());
    if (known == cost_models_.end()) cost_models_.push_back(what.costs);
    digest_.add(what.count);
    digest_.add(what.root);
    run(what.choice.run({call, *call.group, member.rank}, arguments));
  }

  void run(Task task) {
    task.start();
    resume_ready();
    if (!task.done() || dropped_) throw NoOutline{};
  }

  void post(Operation& operation) override {
    if (operation.carries_word()) throw NoOutline{};
    const Rank peer = first_rank_ + operation.peer;
    std::uint32_t& place = places_[peer];
    if (place == unused) {
      place = static_cast<std::uint32_t>(queues_by_place_.size());
      outline.peers.items.push_back(peer);
      queues_by_place_.push_back(unused);
    }
    std::uint32_t queue = 0;
    if (operation.sends()) {
      const auto& call = static_cast<const SizesOnlyCall&>(*operation.call);
      const Bytes size{detail::fixed_size(operation)};
      queue = queue_of({peer, route_options(operation, *call.model.costs, size)}, place);
      // An adapter matters only to the route, but a leg's kind also decides who pays the overhead.
      if (detail::SwitchLeg::of(operation.adapter)) digest_.add(operation.adapter);
    }
    note_operation(operation, queue, place, operation.tag);
  }

  // The queues to one peer are a list that starts with the latest.
  std::uint32_t queue_of(const Outline::Queue& queue, std::uint32_t place) {
    for (std::uint32_t i = queues_by_place_[place]; i != unused; i = own_queues_[i].earlier) {
      if (own_queues_[i].options == queue.options) return i;
    }
    const auto added = static_cast<std::uint32_t>(own_queues_.size());
    own_queues_.push_back({queue.options, std::exchange(queues_by_place_[place], added)});
    outline.queues.items.push_back(queue);
    return added;
  }

  void post_local(Operation& operation) override { note_operation(operation); }

  void note_operation(Operation& operation, auto... details) {
    if (++outline.operations > max_outlined_operations) throw NoOutline{};
    operation.progress =
        note(static_cast<std::uint32_t>(operation.kind), detail::fixed_size(operation),
             std::bit_cast<std::uint64_t>(operation.weight), details...);
    complete(operation);
  }

  // What happens to a strand. The first values are the kinds of operations.
  enum Occurrence : std::uint8_t { forks = 16, joins, awaits, sets_event, sees_event };

  // Returns a number by which later occurrences can refer to this one.
  std::uint32_t note(std::uint32_t occurrence, auto... details) {
    digest_.add(occurrence, strand, details...);
    return ++serial_;
  }

  std::uint32_t fork() override { return note(forks); }
  void join(std::uint32_t child) override { note(joins, child); }
  void awaited(Operation& operation) override { note(awaits, operation.progress); }
  std::uint32_t set_event() override { return note(sets_event); }
  void saw_event(std::uint32_t id) override { note(sees_event, id); }
  void dropped(Operation& /*operation*/) noexcept override { dropped_ = true; }

  std::size_t choose(std::span<Operation* const> /*finished*/) override { throw NoOutline{}; }
  bool test(Operation& /*operation*/) override { throw NoOutline{}; }
  Seconds now() override { throw NoOutline{}; }

  void detach(Operation& /*operation*/) noexcept override {}
  void progress(bool /*wait*/) override {}
  void allocate(detail::Buffer& /*buffer*/, const Element& /*element*/) override {}
  void release(detail::Buffer& /*buffer*/, const Element& /*element*/) noexcept override {}

  topology::CostModel host_costs_;
  std::vector<topology::CostModel> cost_models_;
  bool dropped_ = false;

  // Of the present rank.
  Rank first_rank_ = 0;  // of its job
  topology::HashChain digest_;
  std::uint32_t serial_ = 0;
  std::vector<std::uint32_t> places_;  // by peer
  std::vector<std::uint32_t> queues_by_place_;
  struct OwnQueue {
    topology::RouteOptions options;
    std::uint32_t earlier;
  };
  std::vector<OwnQueue> own_queues_;
};

}  // namespace

std::optional<Outline> outline_of(const Cluster& cluster, std::deque<JobRun>& jobs,
                                  std::size_t ranks, std::size_t max_digests,
                                  const std::function<void(double)>& on_progress) {
  Outliner outliner{cluster, ranks};
  std::unordered_set<std::uint64_t> digests;
  try {
    for (JobRun& job : jobs) {
      for (Rank rank = 0; rank < job.plan.placement->ranks(); ++rank) {
        outliner.follow(job, rank);
        digests.insert(outliner.outline.digests.back().value);
        if (digests.size() > max_digests) return std::nullopt;
        if (on_progress && rank % 64 == 0)
          on_progress(static_cast<double>(job.first_rank + rank) / static_cast<double>(ranks));
      }
    }
  } catch (const std::exception&) {
    return std::nullopt;
  }
  return std::move(outliner.outline);
}

Outline outline_by_call(const Cluster& cluster, JobRun& job, std::span<const Rank> ranks) {
  Outliner outliner{cluster, job.plan.placement->locations.size()};
  for (const Rank rank : ranks) outliner.follow_by_call(job, rank);
  return std::move(outliner.outline);
}

bool has_long_pipeline(const Plan& plan) {
  RunSettings settings{.sampling = detail::Sampling{.strata = 2, .periods = 1}};
  JobRun job{plan, plan.jobs.front(), settings, 0};
  try {
    outline_by_call(plan.cluster, job, std::array{0});
  } catch (const std::exception&) {
    return true;  // only a simulation can tell
  }
  return job.sampling()->skipped_segments();
}

}  // namespace tutti::sim

#include "scenarios/studies/recorded_plan.hpp"

#include <fmt/core.h>

#include <deque>
#include <numeric>

#include "algorithms/base/text.hpp"
#include "scenarios/spec/recordings/recorded_job.hpp"
#include "sim/predict/streamed_step.hpp"

namespace tutti::scenarios {
namespace {

using sim::StreamedStep;

// A recording has no types. An element matters only to where a vector may be cut.
Element element_for(const RecordedShape& shape, Rank ranks) {
  const std::uint64_t block = shape.bytes / (has_blocks(shape.collective) ? ranks : 1);
  return element_of(!shape.is_uneven && block % 4 == 0 ? Type::float32 : Type::uint8,
                    reduces(shape.collective) ? Op::sum : Op::none);
}

// What the ranks of a replayed job share.
class RecordedCalls {
 public:
  RecordedCalls(const sim::Plan& plan, RecordedSteps what, const selection::Tuning* tuning)
      : steps(std::move(what)),
        job(*steps.job),
        cluster_(plan.cluster),
        placement_(*plan.jobs.back().placement),
        world_(plan.jobs.back().world),
        tuning_(tuning),
        groups_(job.definitions.groups.size()) {}

  const Group& group(std::uint32_t number) {
    const Group*& known = groups_[number];
    if (known != nullptr) return *known;
    const std::vector<Rank>& members = job.definitions.groups[number];
    const bool is_world = std::ssize(members) == job.size() && std::ranges::is_sorted(members);
    return *(known = is_world ? world_.get() : &world_->subset(members));
  }

  // A program may use any number of sizes, so the cache is emptied when it is full.
  std::shared_ptr<const sim::GroupCall> call(const RecordedShape& shape) {
    constexpr std::size_t max_kept_calls = 4096;
    if (const auto known = calls_.find(shape); known != calls_.end()) return known->second;
    if (calls_.size() == max_kept_calls) calls_.clear();
    return calls_[shape] = std::make_shared<const sim::GroupCall>(
               sim::GroupCall{.by_group = {resolved(shape)}});
  }

  bool needs_handshake(Bytes size) const { return size > cluster_.topology().host.eager_limit; }

  const RecordedSteps steps;
  const RecordedJob& job;
  std::array<sim::Label, recording::function_names.size()> labels{};

 private:
  sim::ResolvedCall resolved(const RecordedShape& shape) {
    const Group& ranks = group(shape.group);
    const Element element = element_for(shape, ranks.size());
    const std::string& algorithm = steps.algorithms[static_cast<std::size_t>(shape.collective)];
    try {
      return sim::resolve(sim::parse_algorithm(shape.collective, algorithm), cluster_, placement_,
                          {.collective = shape.collective,
                           .group = &ranks,
                           .count = shape.bytes / element.size,
                           .element_size = {element.size},
                           .root = shape.root,
                           .equal_blocks = !shape.is_uneven},
                          element, tuning_);
    } catch (const sim::Refusal& refusal) {
      throw InputError(fmt::format("{} cannot serve the recording's {} among {}: {}", algorithm,
                                   name_of(shape.collective), detail::counted(ranks.size(), "rank"),
                                   refusal.what()));
    }
  }

  Cluster cluster_;
  const topology::Placement& placement_;
  std::shared_ptr<const Group> world_;
  const selection::Tuning* tuning_;
  std::vector<const Group*> groups_;
  std::map<RecordedShape, std::shared_ptr<const sim::GroupCall>> calls_;
};

// Gives one rank's steps.
class RecordedRank {
 public:
  RecordedRank(std::shared_ptr<RecordedCalls> calls, Rank rank)
      : calls_(std::move(calls)),
        job_(calls_->job),
        rank_(rank),
        next_(job_.ranks[rank].first),
        time_(job_.ranks[rank].begin) {}

  bool operator()(StreamedStep& step) {
    const RecordedJob::RankEvents& own = job_.ranks[rank_];
    while (queue_.empty() && next_ < own.last) queue_call();
    if (queue_.empty()) queue_compute(own.end, own.end);
    if (queue_.empty()) return false;
    step = std::move(queue_.front());
    queue_.pop_front();
    return true;
  }

 private:
  void queue_compute(recording::Time until, recording::Time next_start) {
    const Seconds gap = calls_->steps.compute_scale * seconds_of(until - time_);
    if (gap.value > 0) queue_.push_back({.time = gap});
    time_ = next_start;
  }

  void queue_wait(EventIndex start) {
    queue_.push_back({.kind = StreamedStep::Kind::wait, .handle = static_cast<sim::Handle>(start)});
  }

  // A call starts all that it does before it waits for any of it.
  void queue_call() {
    const EventIndex first = next_;
    queue_compute(job_.events[first].start, job_.events[first].end);
    const std::size_t earlier_steps = queue_.size();
    do {
      queue_start(next_, first);
    } while (++next_ < job_.ranks[rank_].last && job_.events[next_].continues);
    for (std::size_t i = earlier_steps; i + 1 < queue_.size(); ++i) queue_[i].is_counted = false;
    for (EventIndex index = first; index < next_; ++index) {
      const Event& event = job_.events[index];
      if (event.kind == Event::Kind::nothing || event.kind == Event::Kind::block) continue;
      if (event.kind == Event::Kind::wait || event.link == index) queue_wait(event.link);
    }
  }

  void queue_start(EventIndex index, EventIndex first_of_call) {
    const Event& event = job_.events[index];
    const bool sends = event.kind == Event::Kind::send;
    if (!sends && event.kind != Event::Kind::recv && event.kind != Event::Kind::collective) return;
    const std::vector<Rank>& members = job_.definitions.members_of(event.communicator);
    StreamedStep step{.kind = sends ? StreamedStep::Kind::send : StreamedStep::Kind::recv,
                      .label = calls_->labels[index_of(event.function)],
                      .handle = static_cast<sim::Handle>(index),
                      .in_background = event.link != index,
                      .communicator = event.communicator,
                      .tag = event.tag,
                      .peer = members[event.peer],
                      .size = {event.bytes}};
    if (event.kind == Event::Kind::collective) {
      if (members.size() == 1) return;
      const RecordedShape shape = job_.shape_of(event);
      step.kind = StreamedStep::Kind::collective;
      step.group = &calls_->group(shape.group);
      step.call = calls_->call(shape);
      if (event.is_uneven) {
        auto call = std::make_shared<sim::GroupCall>(*step.call);
        call->uneven = blocks_of(index, first_of_call, *step.group);
        step.call = std::move(call);
      }
    } else if (step.peer == rank_) {
      return;
    }
    // Nothing waits for a request that the program never awaited, or for a large send that its
    // library buffered: the program may rely on that, and would deadlock otherwise.
    if (event.link == Event::none || (event.was_buffered && calls_->needs_handshake(step.size)))
      step.handle = std::nullopt;
    queue_.push_back(std::move(step));
  }

  sim::UnevenBlocks blocks_of(EventIndex index, EventIndex first_of_call,
                              const Group& group) const {
    const auto ranks = static_cast<std::size_t>(group.size());
    std::vector<std::size_t> sent(ranks + 1);
    std::vector<std::size_t> received(ranks + 1);
    if (job_.events[index].collective == Collective::alltoall) {
      for (EventIndex i = first_of_call; i < index; ++i) {
        const Event& block = job_.events[i];
        if (block.peer < 0 || block.peer >= group.size())
          throw InputError("the recording is damaged: an alltoall has a block for no rank");
        sent[block.peer + 1] = block.bytes;
        received[block.peer + 1] = block.own_bytes;
      }
    } else {
      const auto own = static_cast<std::size_t>(group.rank_of(rank_));
      for (std::size_t i = 0; i < ranks; ++i, index = job_.events[index].next_member)
        received[((own + i) % ranks) + 1] = job_.events[index].own_bytes;
      sent = received;
    }
    std::partial_sum(sent.begin(), sent.end(), sent.begin());
    std::partial_sum(received.begin(), received.end(), received.begin());
    return {{std::move(sent)}, {std::move(received)}};
  }

  std::shared_ptr<RecordedCalls> calls_;
  const RecordedJob& job_;
  Rank rank_;
  EventIndex next_;
  recording::Time time_;  // at which the last call ended
  std::deque<StreamedStep> queue_;
};

}  // namespace

void resolve_recorded(sim::Plan& plan, const RecordedSteps& steps,
                      const selection::Tuning* tuning) {
  if (steps.job->size() != plan.jobs.back().placement->ranks())
    throw InputError("the job has other ranks than the one that the replay was made for");
  const auto calls = std::make_shared<RecordedCalls>(plan, steps, tuning);
  const RecordedJob& recorded = *steps.job;
  sim::JobPlan& job = plan.jobs.back();
  job.labels = {{"compute", true}};
  for (const recording::Function function : recorded.communicating) {
    calls->labels[index_of(function)] = static_cast<sim::Label>(job.labels.size());
    StepResult& label = job.labels.emplace_back(StepResult{std::string{name_of(function)}});
    const auto shapes = recorded.shapes.find(function);
    if (shapes == recorded.shapes.end()) continue;
    for (const RecordedShape& shape : shapes->second)
      detail::add_once(label.algorithms, calls->call(shape)->by_group.front().choice.text());
  }
  job.steps = {sim::StreamStep{[calls](Rank rank) { return RecordedRank{calls, rank}; }}};
  plan.unavoidable.messages += static_cast<double>(recorded.messages);
  plan.stated.messages += static_cast<double>(recorded.messages) + recorded.collective_messages;
}

}  // namespace tutti::scenarios

#include "scenarios/studies/profile.hpp"

#include "scenarios/spec/recordings/recorded_job.hpp"
#include "sim/predict/timeline.hpp"

namespace tutti::scenarios {
namespace {

using recording::Function;
using recording::Time;

struct TimedCall {
  Function function{};
  bool is_counted = true;  // false for a wait that counts for the call which it awaits
  Time start = 0;
  Time ready = 0;  // until when it waited
  Time end = 0;
  Rank waited_for = -1;
  std::uint64_t bytes = 0;
};

void add_event(TimedCall& call, const RecordedJob& job, EventIndex index) {
  const Event& event = job.events[index];
  if (event.kind == Event::Kind::nothing || event.kind == Event::Kind::block) return;
  const bool awaits = event.kind == Event::Kind::wait;
  if (!awaits) call.bytes += event.bytes;
  if (!awaits && event.link != index) return;
  const Event& finished = job.events[event.link];
  if (finished.waited_for < 0 || finished.ready <= call.ready) return;
  call.ready = finished.ready;
  call.waited_for = finished.waited_for;
}

template <class Visit>
void for_each_call(const RecordedJob& job, Rank rank, const Visit& visit) {
  const RecordedJob::RankEvents& own = job.ranks[rank];
  for (EventIndex index = own.first; index < own.last;) {
    const Event& first = job.events[index];
    const Function function = job.owner_of(first);
    TimedCall call{function, function == first.function, first.start, first.start, first.end};
    do {
      add_event(call, job, index);
    } while (++index < own.last && job.events[index].continues);
    call.ready = std::min(call.ready, call.end);
    visit(call);
  }
}

// What one rank spent on one function.
struct CallTotals {
  std::uint64_t calls = 0;
  std::uint64_t bytes = 0;
  Time time = 0;
  Time waiting = 0;
  Time waited_for = 0;  // by other ranks, in their calls of the function
};

// A rank that waits passes the delay on, as in a ring. So the latest rank is the one for which the
// others' waiting most exceeds its own.
std::optional<Rank> latest_among(const std::vector<CallTotals>& ranks) {
  const auto latest = std::ranges::max_element(ranks, {}, [](const CallTotals& rank) {
    return std::pair{rank.waited_for > 0, rank.waited_for - rank.waiting};
  });
  if (latest->waited_for == 0) return std::nullopt;
  return static_cast<Rank>(latest - ranks.begin());
}

CallProfile largest_of(Function function, const std::vector<CallTotals>& ranks) {
  CallProfile call{.call = std::string{name_of(function)}, .latest_rank = latest_among(ranks)};
  for (const CallTotals& rank : ranks) {
    call.calls = std::max(call.calls, rank.calls);
    call.bytes = std::max(call.bytes, Bytes{rank.bytes});
    call.seconds = std::max(call.seconds, seconds_of(rank.time));
    call.waiting = std::max(call.waiting, seconds_of(rank.waiting));
  }
  return call;
}

using TotalsByFunction = std::map<Function, std::vector<CallTotals>>;

RankProfile profile_of_rank(const RecordedJob& job, Rank rank, const TotalsByFunction& totals,
                            const std::vector<CallProfile>& order) {
  RankProfile profile{job.definitions.hosts[rank],
                      {.name = "rank " + std::to_string(rank),
                       .seconds = seconds_of(job.ranks[rank].end - job.ranks[rank].begin),
                       .last_rank = rank,
                       .by_step = {{"compute", true}}}};
  JobResult& times = profile.times;
  for (const CallProfile& call : order) {
    const CallTotals& own = totals.at(recording::find_function(call.call).value())[rank];
    times.by_step.push_back({.name = call.call,
                             .calls = static_cast<double>(own.calls),
                             .seconds = seconds_of(own.time),
                             .exposed = seconds_of(own.time),
                             .waiting = seconds_of(own.waiting),
                             .bytes = static_cast<double>(own.bytes)});
    times.exposed += seconds_of(own.time);
    times.waiting += seconds_of(own.waiting);
    profile.waited_for += seconds_of(own.waited_for);
  }
  times.by_step.front().seconds = times.compute = times.seconds - times.exposed;
  return profile;
}

}  // namespace

Profile profile_of(const RecordedJob& job) {
  TotalsByFunction totals;
  std::vector<CallTotals> of_all_calls(job.size());
  for (Rank rank = 0; rank < job.size(); ++rank) {
    for_each_call(job, rank, [&](const TimedCall& call) {
      for (auto* ranks :
           {&totals.try_emplace(call.function, job.size()).first->second, &of_all_calls}) {
        CallTotals& own = (*ranks)[rank];
        own.calls += call.is_counted ? 1 : 0;
        own.bytes += call.bytes;
        own.time += call.end - call.start;
        own.waiting += call.ready - call.start;
        if (call.waited_for >= 0) (*ranks)[call.waited_for].waited_for += call.ready - call.start;
      }
    });
  }
  Profile profile{job.seconds(), {}, {}, latest_among(of_all_calls), job.defect};
  for (const auto& [function, ranks] : totals) profile.calls.push_back(largest_of(function, ranks));
  std::ranges::stable_sort(profile.calls, std::greater{}, &CallProfile::seconds);
  for (Rank rank = 0; rank < job.size(); ++rank)
    profile.ranks.push_back(profile_of_rank(job, rank, totals, profile.calls));
  return profile;
}

RecordedTimeline timeline_of(const RecordedJob& job, std::span<const Rank> ranks,
                             std::size_t limit) {
  // Step 0 is compute, step 1 is waiting, and the functions follow.
  constexpr std::uint32_t first_function = 2;
  JobResult steps{.name{}, .by_step = {{"compute", true}, {"waiting for other ranks"}}};
  for (const std::string_view name : recording::function_names)
    steps.by_step.push_back({std::string{name}});
  const Time origin = std::ranges::min(job.ranks, {}, &RecordedJob::RankEvents::begin).begin;
  sim::SpanLimit spans{limit};
  for (const Rank rank : ranks) {
    Time time = job.ranks[rank].begin;
    const auto add_until = [&](Time end, std::uint32_t step) {
      if (end == time) return;
      spans.add(steps.timeline,
                {rank, step, false, seconds_of(time - origin), seconds_of(end - origin)});
      time = end;
    };
    for_each_call(job, rank, [&](const TimedCall& call) {
      add_until(call.start, 0);
      add_until(call.ready, 1);
      add_until(call.end, first_function + static_cast<std::uint32_t>(call.function));
    });
    add_until(job.ranks[rank].end, 0);
  }
  return {std::move(steps), spans.has_rounded()};
}

}  // namespace tutti::scenarios

tutti::Profile tutti::profile(const std::filesystem::path& path) {
  return scenarios::profile_of(scenarios::RecordedJob{path});
}

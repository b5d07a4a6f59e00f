#include "sim/engine/sharing.hpp"

#include <algorithm>
#include <utility>

namespace tutti::sim {
namespace {

constexpr auto later = [](const auto& a, const auto& b) { return a.time > b.time; };
constexpr auto is_stale = [](const auto& end) { return end.time != end.progress->scheduled; };

}  // namespace

Sharing::Sharing(Engine& engine, bool bypass, TimeGrid* grid)
    : engine_(engine), allocation_(bypass), grid_(grid) {
  Solver::check_available();
  tick_.sharing = this;
  tick_.action = &Sharing::tick;
  if (grid_ != nullptr) grid_->restart();
}

void Sharing::start(Flow& flow, double bytes, Event& done) {
  const Seconds now = engine_.now();
  const bool resumes = flow.end_ == now;
  flow.sharing_ = this;
  flow.done_ = &done;
  flow.start_ = now;
  flow.end_ = now + Seconds{bytes / flow.peak_rate};
  engine_.at(flow.end_, flow);
  if (!allocation_.add(flow, resumes)) return;
  note_change();
  if (flow.rate() < flow.peak_rate) apply_rate(flow, now);
}

void Sharing::note_change() {
  const Seconds now = engine_.now();
  if (changes_++ == 0) {
    first_change_ = now;
    delays_of_changes_ = {};
    const Seconds spacing{grid_ != nullptr ? grid_->spacing(slowed_flows_) : 0};
    tick_.time = std::max(now + Engine::precision, tick_.time + spacing);
    engine_.at(tick_.time, tick_);
  }
  delays_of_changes_ += now - first_change_;
}

void Sharing::tick() {
  const Seconds changed =
      first_change_ + ((1 / static_cast<double>(changes_)) * delays_of_changes_);
  const std::uint64_t solved_before = solved_rates();
  for (Allocation::Flow* each : allocation_.settle(grid_ != nullptr && grid_->in_use())) {
    Flow& flow = static_cast<Flow&>(*each);
    apply_rate(flow, awaits_first_tick(flow) ? flow.start_ : changed);
  }
  changes_ = 0;
  if (grid_ != nullptr) grid_->count_solution(solved_rates() - solved_before, slowed_flows_);
  set_alarm();
}

void Sharing::apply_rate(Flow& flow, Seconds from) {
  if (flow.progress_ == nullptr) {
    if (flow.rate() == flow.peak_rate) return;
    const double bytes = (flow.end_ - from).value * flow.peak_rate;
    flow.progress_ = &(progresses_.take() = {&flow, bytes, from, flow.rate()});
    ++slowed_flows_;
    ++contended_flows_;
    if (grid_ != nullptr && bytes > 0)
      grid_->count_flow(bytes / Allocation::equal_share(flow), slowed_flows_);
    return;
  }
  Progress& progress = *flow.progress_;
  progress.bytes -= (from - std::exchange(progress.since, from)).value * progress.rate;
  progress.rate = flow.rate();
  if (!progress.timer_pending) schedule_end(progress);
}

void Sharing::timer_rang(Flow& flow) {
  // On a grid, a short flow may end before the solver has seen it.
  if (awaits_first_tick(flow) && flow.progress_ == nullptr && allocation_.guess_equal_share(flow))
    apply_rate(flow, flow.start_);
  if (flow.progress_ == nullptr) return end(flow);
  flow.progress_->timer_pending = false;
  end_or_reschedule(*flow.progress_);
  set_alarm();
}

// An end that has moved later keeps its entry, and is scheduled again when that comes up.
void Sharing::schedule_end(Progress& progress) {
  const Seconds due = std::max(progress.due(), engine_.now());
  if (due >= progress.scheduled) return;
  progress.scheduled = due;
  ends_.push_back({due, &progress});
  std::ranges::push_heap(ends_, later);
  if (ends_.size() < ends_to_clean_at_) return;
  std::erase_if(ends_, is_stale);
  std::ranges::make_heap(ends_, later);
  ends_to_clean_at_ = (4 * ends_.size()) + 64;
}

void Sharing::set_alarm() {
  if (ends_.empty() || (!alarms_.empty() && alarms_.back().time <= ends_.front().time)) return;
  Wakeup& alarm = alarms_.emplace_back();
  alarm.sharing = this;
  alarm.action = &Sharing::alarm_rang;
  alarm.time = ends_.front().time;
  engine_.at(alarm.time, alarm);
}

// Ends that differ only by rounding happen together, so that ranks which are in step stay so.
void Sharing::alarm_rang() {
  alarms_.pop_back();
  while (!ends_.empty() &&
         (is_stale(ends_.front()) || ends_.front().time <= engine_.now() + Engine::precision)) {
    std::ranges::pop_heap(ends_, later);
    const End end = ends_.back();
    ends_.pop_back();
    if (is_stale(end)) continue;
    end.progress->scheduled = {unlimited};
    end_or_reschedule(*end.progress);
  }
  set_alarm();
}

void Sharing::end_or_reschedule(Progress& progress) {
  if (progress.due() > engine_.now() + Engine::precision) return schedule_end(progress);
  progress.flow->progress_ = nullptr;
  --slowed_flows_;
  progresses_.give_back(progress);
  end(*progress.flow);
}

void Sharing::end(Flow& flow) {
  flow.end_ = engine_.now();
  if (allocation_.remove(flow)) note_change();
  flow.done_->happen();
}

}  // namespace tutti::sim

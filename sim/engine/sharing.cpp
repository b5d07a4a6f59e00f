#include "sim/engine/sharing.hpp"

#include <algorithm>
#include <cmath>

namespace tutti::sim {
namespace {

constexpr auto later = [](const auto& a, const auto& b) { return a.time > b.time; };
constexpr auto is_stale = [](const auto& end) { return end.time != end.share->scheduled; };

}  // namespace

Sharing::Sharing(Engine& engine, bool bypass, TimeGrid* grid)
    : engine_(engine), tolerated_load_(bypass ? rounding_slack : 0), grid_(grid) {
  Solver::check_available();
  tick_.sharing = this;
  tick_.action = &Sharing::tick;
  if (grid_ != nullptr) grid_->restart();
}

void Sharing::start(Flow& flow, double bytes, Event& done) {
  flow.done_ = &done;
  flow.timer_due_ = engine_.now() + Seconds{bytes / flow.peak_rate};
  engine_.at(flow.timer_due_, flow);
  for (Usage& usage : flow.usages) {
    Resource& resource = *usage.resource;
    if (resource.capacity == unlimited) continue;
    resource.demand_ += usage.coefficient * flow.peak_rate;
    usage.flow = &flow;
    usage.place = &resource.first_unlisted_;
    usage.next_unlisted = std::exchange(resource.first_unlisted_, &usage);
    if (usage.next_unlisted != nullptr) usage.next_unlisted->place = &usage.next_unlisted;
    if (resource.awaits_tick_ || is_overloaded(resource)) note_overload(resource, flow);
  }
}

void Sharing::release_resources(Flow& flow) {
  for (Usage& usage : flow.usages) {
    usage.resource->demand_ -= usage.coefficient * flow.peak_rate;
    if (usage.place == nullptr) continue;
    if (usage.next_unlisted != nullptr) usage.next_unlisted->place = usage.place;
    *std::exchange(usage.place, nullptr) = usage.next_unlisted;
  }
}

void Sharing::Flow::happen() {
  if (share_ != nullptr) return share_->sharing->timer_rang(*share_);
  release_resources(*this);
  done_->happen();
}

double Sharing::overload_of(const Flow& flow) {
  double overload = 1;
  for (const Usage& usage : flow.usages)
    overload = std::max(overload, usage.resource->demand_ / usage.resource->capacity);
  return overload;
}

void Sharing::note_overload(Resource& resource, Flow& newcomer) {
  note_change();
  if (std::exchange(resource.awaits_tick_, true)) return suspend(newcomer);
  overloaded_.push_back(&resource);
  for (const Usage* usage = resource.first_unlisted_; usage != nullptr;
       usage = usage->next_unlisted)
    suspend(*usage->flow);
}

// A flow that has had its peak rate until now waits for the tick to get another.
void Sharing::suspend(Flow& flow) {
  if (flow.share_ == nullptr) {
    flow.share_ = &shares_.take();
    *flow.share_ = {.sharing = this,
                    .flow = &flow,
                    .bytes = (flow.timer_due_ - engine_.now()).value * flow.peak_rate,
                    .since = engine_.now(),
                    .rate = flow.peak_rate};
  }
  Share& share = *flow.share_;
  if (share.variable != nullptr || share.awaits_rate) return;
  share.bytes -= (engine_.now() - share.since).value * share.rate;
  share.since = engine_.now();
  share.awaits_rate = true;
  suspended_.push_back(&share);
}

void Sharing::note_change() {
  const Seconds now = engine_.now();
  if (changes_++ == 0) {
    first_change_ = now;
    delays_of_changes_ = {};
    const Seconds spacing{grid_ != nullptr ? grid_->spacing(variables_) : 0};
    tick_.time = std::max(now + Engine::precision, tick_.time + spacing);
    engine_.at(tick_.time, tick_);
  }
  delays_of_changes_ += now - first_change_;
}

void Sharing::tick() {
  const Seconds changed = first_change_ + Seconds{delays_of_changes_.value /
                                                  static_cast<double>(std::exchange(changes_, 0))};
  for (Resource* resource : overloaded_) {
    resource->awaits_tick_ = false;
    // A flow may have started at the very moment at which another ended.
    if (is_overloaded(*resource)) list_usages(*resource);
  }
  overloaded_.clear();
  for (Share* share : suspended_) {
    if (share->awaits_rate && share->variable == nullptr)
      set_rate(*share, share->flow->peak_rate, changed);
  }
  suspended_.clear();
  if (solver_) {
    const std::span<const Solver::Rate> rates = solver_->solve();
    for (const auto [owner, rate] : rates) set_rate(*static_cast<Share*>(owner), rate, changed);
    if (grid_ != nullptr) grid_->count_solution(rates.size(), variables_);
  }
  set_alarm();
}

void Sharing::list_usages(Resource& resource) {
  if (!solver_) solver_ = Solver::make();
  if (resource.constraint_ == nullptr)
    resource.constraint_ = solver_->add_constraint(resource.capacity);
  for (Usage* usage = std::exchange(resource.first_unlisted_, nullptr); usage != nullptr;
       usage = usage->next_unlisted) {
    usage->place = nullptr;
    const Flow& flow = *usage->flow;
    Share& share = *flow.share_;
    if (share.variable == nullptr) {
      share.variable = solver_->add_variable(&share, flow.peak_rate, flow.usages.size());
      ++variables_;
      const double overload = overload_of(flow);
      if (overload > rounding_slack) ++contended_flows_;
      if (grid_ != nullptr && share.bytes > 0)
        grid_->count_flow(share.bytes * overload / flow.peak_rate, variables_);
    }
    solver_->connect(share.variable, resource.constraint_, usage->coefficient);
  }
}

void Sharing::set_rate(Share& share, double rate, Seconds changed) {
  if (!std::exchange(share.awaits_rate, false)) {
    // Most flows that the solver has looked at keep their rate, apart from rounding.
    if (std::abs(rate - share.rate) <= 1e-14 * rate) return;
    const Seconds from = std::max(share.since, changed);
    share.bytes -= (from - share.since).value * share.rate;
    share.since = from;
  }
  share.rate = rate;
  if (!share.timer_pending) schedule_end(share);
}

void Sharing::timer_rang(Share& share) {
  share.timer_pending = false;
  // On a grid, a short flow may end before the solver has seen it.
  if (share.awaits_rate) share.rate = share.flow->peak_rate / overload_of(*share.flow);
  end_or_reschedule(share);
  set_alarm();
}

// An end that has moved later keeps its entry, and is scheduled again when that comes up.
void Sharing::schedule_end(Share& share) {
  const Seconds due = std::max(share.due(), engine_.now());
  if (due >= share.scheduled) return;
  share.scheduled = due;
  ends_.push_back({due, &share});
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
    end.share->scheduled = {unlimited};
    end_or_reschedule(*end.share);
  }
  set_alarm();
}

void Sharing::end_or_reschedule(Share& share) {
  if (share.due() > engine_.now() + Engine::precision) return schedule_end(share);
  Flow& flow = *std::exchange(share.flow, nullptr);
  flow.share_ = nullptr;
  share.awaits_rate = false;
  if (share.variable != nullptr) {
    note_change();
    solver_->remove(share.variable);
    --variables_;
  }
  shares_.give_back(share);
  release_resources(flow);
  flow.done_->happen();
}

}  // namespace tutti::sim

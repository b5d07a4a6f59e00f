#include "sim/engine/allocation.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace tutti::sim {
namespace {

// Loads and rates that differ by no more than this factor count as equal.
constexpr double tolerance = 1 + 1e-11;

}  // namespace

bool Allocation::add(Flow& flow, bool resumes) {
  Resource* earlier = std::exchange(flow.bottleneck_, nullptr);
  if (resumes && earlier != nullptr && flow.rate_ < flow.peak_rate &&
      std::ranges::count(flow.usages, earlier, &Usage::resource) > 0) {
    set_bottleneck(flow, earlier);
  } else {
    flow.rate_ = flow.peak_rate;
  }
  flow.place_ = static_cast<std::uint32_t>(flows_.size());
  flows_.push_back(&flow);
  bool is_unsettled = false;
  for (Usage& usage : flow.usages) {
    Resource& resource = *usage.resource;
    if (resource.capacity == unlimited) continue;
    resource.load_ += usage.coefficient * flow.rate_;
    resource.weight_ += usage.coefficient;
    usage.flow = &flow;
    usage.place = &resource.first_;
    usage.next = std::exchange(resource.first_, &usage);
    if (usage.next != nullptr) usage.next->place = &usage.next;
    is_unsettled |= note_doubt(resource);
  }
  return is_unsettled;
}

bool Allocation::remove(Flow& flow) {
  if (flow.bottleneck_ != nullptr) --flow.bottleneck_->limited_flows_;
  flows_.back()->place_ = flow.place_;
  flows_[flow.place_] = flows_.back();
  flows_.pop_back();
  bool is_unsettled = false;
  for (Usage& usage : flow.usages) {
    Resource& resource = *usage.resource;
    if (resource.capacity == unlimited) continue;
    if (usage.next != nullptr) usage.next->place = usage.place;
    *usage.place = usage.next;
    if (resource.first_ == nullptr) {
      resource.load_ = resource.weight_ = 0;  // which also clears the errors of rounding
      continue;
    }
    resource.load_ -= usage.coefficient * flow.rate_;
    resource.weight_ -= usage.coefficient;
    is_unsettled |= note_doubt(resource);
  }
  return is_unsettled;
}

Allocation::Resource& Allocation::most_crowded(const Flow& flow) {
  return *std::ranges::max_element(flow.usages, {}, [](const Usage& usage) {
            return usage.resource->weight_ / usage.resource->capacity;
          })->resource;
}

double Allocation::equal_share(const Flow& flow) {
  const Resource& resource = most_crowded(flow);
  return resource.weight_ > 0 ? std::min(flow.peak_rate, resource.capacity / resource.weight_)
                              : flow.peak_rate;
}

bool Allocation::guess_equal_share(Flow& flow) {
  const double rate = equal_share(flow);
  if (tolerance * rate >= flow.rate_) return false;
  set_bottleneck(flow, &most_crowded(flow));
  for (const Usage& usage : flow.usages) {
    if (usage.resource->capacity == unlimited) continue;
    usage.resource->load_ += usage.coefficient * (rate - flow.rate_);
    note_doubt(*usage.resource);
  }
  flow.rate_ = rate;
  return true;
}

bool Allocation::is_in_doubt(const Resource& resource) const {
  return resource.limited_flows_ > 0 || resource.load_ > tolerance * resource.capacity || !bypass_;
}

bool Allocation::note_doubt(Resource& resource) {
  if (!is_in_doubt(resource)) return false;
  if (!resource.needs_check_) doubtful_.push_back(&resource);
  return resource.needs_check_ = true;
}

void Allocation::set_bottleneck(Flow& flow, Resource* resource) {
  if (flow.bottleneck_ != nullptr) --flow.bottleneck_->limited_flows_;
  flow.bottleneck_ = resource;
  if (resource != nullptr) ++resource->limited_flows_;
}

// Changes that are far apart become separate problems, since the solver's time grows faster than
// the size of a problem.
std::span<Allocation::Flow* const> Allocation::settle(bool on_grid) {
  changed_.clear();
  const bool opens_all = !bypass_ || (on_grid && is_change_everywhere());
  for (Resource* resource : doubtful_) {
    if (!resource->needs_check_) continue;
    to_check_.push_back(resource);
    if (opens_all) {
      open_all();
      solve_open_flows();
    }
    while (open_more_flows()) solve_open_flows();
    for (const OpenFlow& open : open_) {
      open.flow->is_open_ = false;
      if (open.flow->rate_ != open.earlier_rate) changed_.push_back(open.flow);
    }
    open_.clear();
    terms_.clear();
    region_.clear();
  }
  doubtful_.clear();
  return changed_;
}

// On a time grid, most crowded links change between two ticks. To check them one by one would then
// take longer than to solve everything.
bool Allocation::is_change_everywhere() const {
  constexpr double crowd = 8;
  const auto resources = static_cast<double>(doubtful_.size());
  if (resources <= crowd) return false;
  double usages = 0;
  for (const Resource* resource : doubtful_) usages += resource->weight_;
  return usages > crowd * resources && 2 * usages > static_cast<double>(flows_.size());
}

// Returns whether it has opened any. To solve a large problem again for a few more flows is
// costly, so it gets those that are likely to change at once: the flows that its resources limit,
// or all if it has a third of them already.
bool Allocation::open_more_flows() {
  constexpr std::size_t few_flows = 32;
  const std::size_t open_before = open_.size();
  check_resources();
  const bool widens = open_.size() > std::max(open_before, few_flows);
  const auto has_a_third = [this] { return 3 * open_.size() > flows_.size(); };
  for (std::size_t i = 0; widens && !has_a_third() && i < region_.size(); ++i) {
    const Resource* resource = region_[i].resource;
    if (resource->limited_flows_ == 0 || are_all_open(region_[i])) continue;
    for (const Usage* usage = resource->first_; usage != nullptr; usage = usage->next) {
      if (usage->flow->bottleneck_ == resource && !usage->flow->is_open_) open(*usage->flow);
    }
    check_resources();
  }
  if (widens && has_a_third()) open_all();
  return open_.size() > open_before;
}

void Allocation::open_all() {
  for (Flow* flow : flows_) {
    if (!flow->is_open_) open(*flow);
  }
  for (Resource* resource : doubtful_) resource->needs_check_ = false;
  to_check_.clear();
}

void Allocation::check_resources() {
  while (!to_check_.empty()) {
    Resource& resource = *to_check_.back();
    to_check_.pop_back();
    if (!resource.needs_check_) continue;
    resource.needs_check_ = false;
    if (is_in_doubt(resource)) check(resource);
  }
}

void Allocation::check(Resource& resource) {
  double load = 0;
  double highest = 0;
  double level = unlimited;  // the lowest rate of the flows whose bottleneck it is
  for (const Usage* usage = resource.first_; usage != nullptr; usage = usage->next) {
    const Flow& flow = *usage->flow;
    load += usage->coefficient * flow.rate_;
    highest = std::max(highest, flow.rate_);
    if (flow.bottleneck_ == &resource) level = std::min(level, flow.rate_);
  }
  resource.load_ = load;

  // Flows above this rate may have to yield. The resource never holds one below an equal share.
  double too_fast = resource.capacity / resource.weight_;
  if (tolerance * load < resource.capacity) {
    too_fast = unlimited;
  } else if (load <= tolerance * resource.capacity) {
    if (highest <= tolerance * level) return;
    too_fast = std::max(too_fast, level);
  }
  for (const Usage* usage = resource.first_; usage != nullptr; usage = usage->next) {
    Flow& flow = *usage->flow;
    if (!flow.is_open_ && (flow.bottleneck_ == &resource || flow.rate_ > too_fast)) open(flow);
  }
}

void Allocation::open(Flow& flow) {
  flow.is_open_ = true;
  const auto first_term = static_cast<std::uint32_t>(terms_.size());
  for (const Usage& usage : flow.usages) {
    Resource& resource = *usage.resource;
    if (resource.capacity == unlimited) continue;
    if (resource.place_ >= region_.size() || region_[resource.place_].resource != &resource) {
      resource.place_ = region_.size() & 0x7fff'ffffU;
      region_.push_back({&resource, resource.capacity - resource.load_});
      if (resource.needs_check_) to_check_.push_back(&resource);
    }
    terms_.push_back({resource.place_, usage.coefficient});
    Part& part = region_[resource.place_];
    part.room += usage.coefficient * flow.rate_;
    ++part.flows;
    part.weight += usage.coefficient;
    part.demand += usage.coefficient * flow.peak_rate;
  }
  open_.push_back(
      {&flow, first_term, static_cast<std::uint32_t>(terms_.size() - first_term), flow.rate_});
}

bool Allocation::are_all_open(const Part& part) {
  return tolerance * part.weight >= part.resource->weight_;
}

void Allocation::solve_open_flows() {
  for (Part& part : region_) {
    if (are_all_open(part)) part.room = part.resource->capacity;  // with no error of rounding
    part.constraint = nullptr;
    part.used = part.highest_rate = 0;
  }
  for (OpenFlow& open : open_) add_variable(open);
  const std::span<const double> rates = solver_ ? solver_->solve() : std::span<const double>{};
  for (std::size_t next = 0; const OpenFlow& open : open_)
    set_rate(open, open.is_in_solver ? rates[next++] : open.bound);
  solved_rates_ += open_.size();

  for (Part& part : region_) {
    Resource& resource = *part.resource;
    resource.load_ = resource.capacity - part.room + part.used;
    part.is_full = tolerance * resource.load_ >= resource.capacity;
  }
  for (const OpenFlow& open : open_) {
    Flow& flow = *open.flow;
    Resource* bottleneck = flow.rate_ < flow.peak_rate ? find_bottleneck(open) : nullptr;
    if (bottleneck == flow.bottleneck_) continue;
    set_bottleneck(flow, bottleneck);
    if (bottleneck != nullptr) bottleneck->needs_check_ = true;
  }
  for (const Part& part : region_) {
    if (are_all_open(part)) part.resource->needs_check_ = false;
    if (part.resource->needs_check_) to_check_.push_back(part.resource);
  }
}

// A resource that the flow shares with no other open flow only bounds its rate, and one with room
// for all their peak rates does nothing. The solver gets the other resources, if there are any.
void Allocation::add_variable(OpenFlow& open) {
  const auto is_shared = [this](const Part& part) {
    return !bypass_ || (part.flows > 1 && part.demand > tolerance * part.room);
  };
  open.bound = open.flow->peak_rate;
  open.is_in_solver = false;
  for (const auto [index, coefficient] : terms_of(open)) {
    const Part& part = region_[index];
    if (part.flows == 1) open.bound = std::min(open.bound, part.room / coefficient);
    open.is_in_solver = open.is_in_solver || is_shared(part);
  }
  if (!open.is_in_solver) return;
  if (!solver_) solver_ = Solver::make();
  Solver::Variable* variable = solver_->add_variable(open.bound, open.terms);
  for (const auto [index, coefficient] : terms_of(open)) {
    Part& part = region_[index];
    if (!is_shared(part)) continue;
    if (part.constraint == nullptr) part.constraint = solver_->add_constraint(part.room);
    solver_->connect(variable, part.constraint, coefficient);
  }
}

void Allocation::set_rate(const OpenFlow& open, double rate) {
  Flow& flow = *open.flow;
  // Open flows that keep their rate mostly get it back with another error of rounding.
  constexpr double rounding = 1e-13;
  if (std::abs(rate - open.earlier_rate) <= rounding * rate) rate = open.earlier_rate;
  if (tolerance * rate >= flow.peak_rate) rate = flow.peak_rate;
  const bool changes = std::exchange(flow.rate_, rate) != rate;
  for (const auto [index, coefficient] : terms_of(open)) {
    Part& part = region_[index];
    part.used += coefficient * rate;
    part.highest_rate = std::max(part.highest_rate, rate);
    if (changes) part.resource->needs_check_ = true;
  }
}

// Among the open flows, the solver has given it one. It keeps the earlier one if that is as good.
// Should rounding hide them all, it gets the resource that comes closest.
Allocation::Resource* Allocation::find_bottleneck(const OpenFlow& open) const {
  const Flow& flow = *open.flow;
  Resource* found = nullptr;
  for (const Term& term : terms_of(open)) {
    const Part& part = region_[term.part];
    if (!part.is_full || part.highest_rate > tolerance * flow.rate_) continue;
    if (found == nullptr || part.resource == flow.bottleneck_) found = part.resource;
  }
  if (found != nullptr) return found;
  const auto closeness = [&](const Term& term) {
    const Part& part = region_[term.part];
    return std::min(part.resource->load_ / part.resource->capacity, flow.rate_ / part.highest_rate);
  };
  return region_[std::ranges::max(terms_of(open), {}, closeness).part].resource;
}

}  // namespace tutti::sim

#include "sim/engine/allocation.hpp"

#include <algorithm>
#include <utility>

namespace tutti::sim {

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
    is_unsettled |= mark_for_check(resource);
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
    is_unsettled |= mark_for_check(resource);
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
    mark_for_check(*usage.resource);
  }
  flow.rate_ = rate;
  return true;
}

bool Allocation::may_be_unfair(const Resource& resource) const {
  return resource.limited_flows_ > 0 || resource.load_ > tolerance * resource.capacity || !bypass_;
}

bool Allocation::mark_for_check(Resource& resource) {
  if (!may_be_unfair(resource)) return false;
  if (!resource.needs_check_) marked_.push_back(&resource);
  return resource.needs_check_ = true;
}

// Changes that are far apart become separate problems, since the solver's time grows faster than
// the size of a problem.
std::span<Allocation::Flow* const> Allocation::settle(bool on_grid) {
  changed_.clear();
  const bool opens_all = !bypass_ || (on_grid && is_change_everywhere());
  for (Resource* resource : marked_) {
    if (!resource->needs_check_) continue;
    to_check_.push_back(resource);
    if (opens_all) {
      open_all();
      problem_.solve(to_check_);
    }
    while (open_more_flows()) problem_.solve(to_check_);
    problem_.close(changed_);
  }
  marked_.clear();
  return changed_;
}

// On a time grid, most crowded links change between two ticks. To check them one by one would then
// take longer than to solve everything.
bool Allocation::is_change_everywhere() const {
  constexpr double crowd = 8;
  const auto resources = static_cast<double>(marked_.size());
  if (resources <= crowd) return false;
  double usages = 0;
  for (const Resource* resource : marked_) usages += resource->weight_;
  return usages > crowd * resources && 2 * usages > static_cast<double>(flows_.size());
}

// Returns whether any flow was opened. Solving a large problem again for a few more flows is
// costly. So a large problem at once gets the flows that are likely to change too: those whose
// bottleneck is one of its resources, or all flows if it has a third of them already.
bool Allocation::open_more_flows() {
  constexpr std::size_t few_flows = 32;
  const std::size_t open_before = problem_.flows();
  check_resources();
  const bool widens = problem_.flows() > std::max(open_before, few_flows);
  const auto has_a_third = [this] { return 3 * problem_.flows() > flows_.size(); };
  for (std::size_t i = 0; widens && !has_a_third() && i < problem_.parts().size(); ++i) {
    const Resource* resource = problem_.parts()[i].resource;
    if (resource->limited_flows_ == 0 || problem_.parts()[i].are_all_open()) continue;
    for (const Usage* usage = resource->first_; usage != nullptr; usage = usage->next) {
      if (usage->flow->bottleneck_ == resource && !usage->flow->is_open_)
        problem_.open(*usage->flow, to_check_);
    }
    check_resources();
  }
  if (widens && has_a_third()) open_all();
  return problem_.flows() > open_before;
}

void Allocation::open_all() {
  for (Flow* flow : flows_) {
    if (!flow->is_open_) problem_.open(*flow, to_check_);
  }
  for (Resource* resource : marked_) resource->needs_check_ = false;
  to_check_.clear();
}

void Allocation::check_resources() {
  while (!to_check_.empty()) {
    Resource& resource = *to_check_.back();
    to_check_.pop_back();
    if (!resource.needs_check_) continue;
    resource.needs_check_ = false;
    if (may_be_unfair(resource)) check(resource);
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
    if (!flow.is_open_ && (flow.bottleneck_ == &resource || flow.rate_ > too_fast))
      problem_.open(flow, to_check_);
  }
}

}  // namespace tutti::sim

// Builds the solver's problem from the open flows of an Allocation, and applies its solution.
#include <algorithm>
#include <cmath>
#include <utility>

#include "sim/engine/allocation.hpp"

namespace tutti::sim {

void Allocation::Subproblem::open(Flow& flow, std::vector<Resource*>& to_check) {
  flow.is_open_ = true;
  const auto first_term = static_cast<std::uint32_t>(terms_.size());
  for (const Usage& usage : flow.usages) {
    Resource& resource = *usage.resource;
    if (resource.capacity == unlimited) continue;
    if (resource.place_ >= parts_.size() || parts_[resource.place_].resource != &resource) {
      resource.place_ = parts_.size() & 0x7fff'ffffU;
      parts_.push_back({&resource, resource.capacity - resource.load_});
      if (resource.needs_check_) to_check.push_back(&resource);
    }
    terms_.push_back({resource.place_, usage.coefficient});
    Part& part = parts_[resource.place_];
    part.room += usage.coefficient * flow.rate_;
    ++part.flows;
    part.weight += usage.coefficient;
    part.demand += usage.coefficient * flow.peak_rate;
  }
  open_.push_back(
      {&flow, first_term, static_cast<std::uint32_t>(terms_.size() - first_term), flow.rate_});
}

void Allocation::Subproblem::solve(std::vector<Resource*>& to_check) {
  for (Part& part : parts_) {
    if (part.are_all_open()) part.room = part.resource->capacity;  // with no error of rounding
    part.constraint = nullptr;
    part.used = part.highest_rate = 0;
  }
  for (OpenFlow& open : open_) add_variable(open);
  const std::span<const double> rates = solver_ ? solver_->solve() : std::span<const double>{};
  for (std::size_t next = 0; const OpenFlow& open : open_)
    set_rate(open, open.is_in_solver ? rates[next++] : open.bound);
  solved_rates_ += open_.size();

  for (Part& part : parts_) {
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
  for (const Part& part : parts_) {
    if (part.are_all_open()) part.resource->needs_check_ = false;
    if (part.resource->needs_check_) to_check.push_back(part.resource);
  }
}

void Allocation::Subproblem::close(std::vector<Flow*>& changed) {
  for (const OpenFlow& open : open_) {
    open.flow->is_open_ = false;
    if (open.flow->rate_ != open.earlier_rate) changed.push_back(open.flow);
  }
  open_.clear();
  terms_.clear();
  parts_.clear();
}

// A resource that the flow shares with no other open flow only bounds its rate, and one with room
// for all their peak rates does nothing. The solver gets the other resources, if there are any.
void Allocation::Subproblem::add_variable(OpenFlow& open) {
  const auto is_shared = [this](const Part& part) {
    return !bypass_ || (part.flows > 1 && part.demand > tolerance * part.room);
  };
  open.bound = open.flow->peak_rate;
  open.is_in_solver = false;
  for (const auto [index, coefficient] : terms_of(open)) {
    const Part& part = parts_[index];
    if (part.flows == 1) open.bound = std::min(open.bound, part.room / coefficient);
    open.is_in_solver = open.is_in_solver || is_shared(part);
  }
  if (!open.is_in_solver) return;
  if (!solver_) solver_ = Solver::make();
  Solver::Variable* variable = solver_->add_variable(open.bound, open.terms);
  for (const auto [index, coefficient] : terms_of(open)) {
    Part& part = parts_[index];
    if (!is_shared(part)) continue;
    if (part.constraint == nullptr) part.constraint = solver_->add_constraint(part.room);
    solver_->connect(variable, part.constraint, coefficient);
  }
}

void Allocation::Subproblem::set_rate(const OpenFlow& open, double rate) {
  Flow& flow = *open.flow;
  // Open flows that keep their rate mostly get it back with another error of rounding.
  constexpr double rounding = 1e-13;
  if (std::abs(rate - open.earlier_rate) <= rounding * rate) rate = open.earlier_rate;
  if (tolerance * rate >= flow.peak_rate) rate = flow.peak_rate;
  const bool changes = std::exchange(flow.rate_, rate) != rate;
  for (const auto [index, coefficient] : terms_of(open)) {
    Part& part = parts_[index];
    part.used += coefficient * rate;
    part.highest_rate = std::max(part.highest_rate, rate);
    if (changes) part.resource->needs_check_ = true;
  }
}

// A solution gives each flow below its peak rate a bottleneck. Of several, the flow keeps its
// earlier one. If rounding hides them all, the flow gets the resource that comes closest.
Allocation::Resource* Allocation::Subproblem::find_bottleneck(const OpenFlow& open) const {
  const Flow& flow = *open.flow;
  Resource* found = nullptr;
  for (const Term& term : terms_of(open)) {
    const Part& part = parts_[term.part];
    if (!part.is_full || part.highest_rate > tolerance * flow.rate_) continue;
    if (found == nullptr || part.resource == flow.bottleneck_) found = part.resource;
  }
  if (found != nullptr) return found;
  const auto closeness = [&](const Term& term) {
    const Part& part = parts_[term.part];
    return std::min(part.resource->load_ / part.resource->capacity, flow.rate_ / part.highest_rate);
  };
  return parts_[std::ranges::max(terms_of(open), {}, closeness).part].resource;
}

}  // namespace tutti::sim

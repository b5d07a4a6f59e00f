// The max-min fair rates of the flows that are under way. SimGrid's solver decides them, and this
// class hands it only the flows that a change can reach.
//
// A flow is a list of (resource, coefficient): at rate r, it takes coefficient × r of each
// resource. Its peak rate is the highest that every resource allows it alone. Rates are max-min
// fair if and only if no resource is overloaded, and each flow below its peak rate has a
// bottleneck: a full resource on which no flow is faster (Bertsekas and Gallager, "Data Networks",
// section 6.5.2).
//
// That can be checked one resource at a time. Where the check fails, some of the resource's flows
// are opened. The solver shares among the open flows what the others leave, and the resources whose
// loads changed are checked in turn. Most changes end after a few flows, although thousands may be
// connected to them through shared links.
#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <vector>

#include "sim/engine/solver.hpp"

namespace tutti::sim {

inline constexpr double unlimited = std::numeric_limits<double>::infinity();

class Allocation {
 public:
  struct Usage;
  class Flow;

  class Resource {
   public:
    double capacity = 0;  ///< unlimited where every flow has the whole rate

   private:
    friend class Allocation;
    double load_ = 0;
    double weight_ = 0;  // the sum of its flows' coefficients
    Usage* first_ = nullptr;
    std::uint32_t limited_flows_ = 0;  // whose bottleneck it is
    std::uint32_t place_ : 31 = 0;     // among the Subproblem's parts, if it is one
    bool needs_check_ : 1 = false;
  };

  struct Usage {
    Resource* resource = nullptr;
    double coefficient = 0;
    Flow* flow = nullptr;
    Usage* next = nullptr;
    Usage** place = nullptr;  ///< the pointer to it among the resource's usages
  };

  /// It must not move in memory between `add` and `remove`.
  class Flow {
   public:
    double rate() const { return rate_; }

    std::vector<Usage> usages;  ///< at most one for each resource
    double peak_rate = 0;

   private:
    friend class Allocation;
    double rate_ = 0;
    Resource* bottleneck_ = nullptr;  // null at the peak rate
    std::uint32_t place_ = 0;         // in `flows_`
    bool is_open_ = false;
  };

  /// Without `bypass`, the solver gets every flow and resource after any change. Tests use that as
  /// the reference.
  explicit Allocation(bool bypass) : bypass_(bypass), problem_(bypass) {}

  // These three return whether `settle` is needed. Until then, rates are only guesses.

  /// The guess is the peak rate. With `resumes`, it is the rate that the flow had when it was
  /// removed: the next message of a queue mostly changes nothing.
  bool add(Flow& flow, bool resumes);
  bool remove(Flow& flow);
  /// Guesses that the flow gets its equal share, if that is less than the guess so far.
  bool guess_equal_share(Flow& flow);

  /// The flow's rate if each resource were shared equally. Its fair rate is at least that.
  static double equal_share(const Flow& flow);

  /// Makes all rates fair again. Returns the flows whose rates changed, some perhaps twice.
  /// `on_grid` says that the changes are those of a whole interval.
  std::span<Flow* const> settle(bool on_grid);

  /// How many rates have been computed so far.
  std::uint64_t solved_rates() const { return problem_.solved_rates(); }

 private:
  // Loads and rates that differ by no more than this factor count as equal.
  static constexpr double tolerance = 1 + 1e-11;

  // The open flows and their resources. `open` and `solve` append to `to_check` the resources that
  // must be checked next.
  class Subproblem {
   public:
    // A resource that open flows use, with their totals.
    struct Part {
      Resource* resource = nullptr;
      double room = 0;  // what the other flows leave
      std::uint32_t flows = 0;
      double weight = 0;
      double demand = 0;  // at their peak rates
      Solver::Constraint* constraint = nullptr;
      // Of the last solution.
      double used = 0;
      double highest_rate = 0;
      bool is_full = false;

      bool are_all_open() const { return tolerance * weight >= resource->weight_; }
    };

    explicit Subproblem(bool bypass) : bypass_(bypass) {}

    std::size_t flows() const { return open_.size(); }
    const std::vector<Part>& parts() const { return parts_; }
    std::uint64_t solved_rates() const { return solved_rates_; }

    void open(Flow& flow, std::vector<Resource*>& to_check);
    // Sets the rates and bottlenecks of the open flows.
    void solve(std::vector<Resource*>& to_check);
    // Empties the problem, and appends the flows whose rates have changed since they were opened.
    void close(std::vector<Flow*>& changed);

   private:
    struct Term {
      std::uint32_t part = 0;
      double coefficient = 0;
    };
    struct OpenFlow {
      Flow* flow = nullptr;
      std::uint32_t first_term = 0;
      std::uint32_t terms = 0;
      double earlier_rate = 0;
      double bound = 0;  // its rate, unless the solver has the flow
      bool is_in_solver = false;
    };

    std::span<const Term> terms_of(const OpenFlow& open) const {
      return {terms_.data() + open.first_term, open.terms};
    }
    void add_variable(OpenFlow& open);
    void set_rate(const OpenFlow& open, double rate);
    Resource* find_bottleneck(const OpenFlow& open) const;

    bool bypass_;
    std::unique_ptr<Solver> solver_;  // made when it is first needed
    std::uint64_t solved_rates_ = 0;
    std::vector<OpenFlow> open_;
    std::vector<Term> terms_;
    std::vector<Part> parts_;
  };

  static void set_bottleneck(Flow& flow, Resource* resource) {
    if (flow.bottleneck_ != nullptr) --flow.bottleneck_->limited_flows_;
    flow.bottleneck_ = resource;
    if (resource != nullptr) ++resource->limited_flows_;
  }
  static Resource& most_crowded(const Flow& flow);
  bool may_be_unfair(const Resource& resource) const;
  bool mark_for_check(Resource& resource);

  bool is_change_everywhere() const;
  bool open_more_flows();
  void open_all();
  void check_resources();
  void check(Resource& resource);

  bool bypass_;
  std::vector<Flow*> flows_;
  std::vector<Resource*> marked_;    // for a check, since the last `settle`
  std::vector<Resource*> to_check_;  // for the present subproblem
  std::vector<Flow*> changed_;
  Subproblem problem_;
};

}  // namespace tutti::sim

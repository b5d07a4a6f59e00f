// SimGrid's max-min solver, which decides all sharing of bandwidth. It finds a rate r for each flow
// such that
//
//   r ≤ the flow's peak rate, and
//   the sum of coefficient × r over a resource's flows ≤ the resource's capacity,
//
// and no rate can rise unless a lower or equal one falls.
#pragma once

#include <cstddef>
#include <memory>
#include <span>

namespace tutti::sim {

class Solver {
 public:
  struct Constraint;  ///< a resource
  struct Variable;    ///< a flow

  /// Throws InputError in a build without SimGrid.
  static void check_available();
  /// The first call in a process loads SimGrid, which takes longer than a small simulation.
  static std::unique_ptr<Solver> make();
  /// Call this before starting workers that simulate. Once there have been a few of them, it loads
  /// SimGrid, so that later workers inherit it.
  static void expect_workers(std::size_t count);

  virtual ~Solver() = default;

  virtual Constraint* add_constraint(double capacity) = 0;
  /// The caller must connect the variable to at least one constraint.
  virtual Variable* add_variable(double peak_rate, std::size_t max_constraints) = 0;
  virtual void connect(Variable* variable, Constraint* constraint, double coefficient) = 0;
  /// Returns the variables' rates in the order in which they were added, and forgets the problem.
  virtual std::span<const double> solve() = 0;
};

/// Defined in the module that links SimGrid.
extern "C" Solver* tutti_new_solver();

}  // namespace tutti::sim

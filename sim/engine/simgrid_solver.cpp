// The solver is called directly. SimGrid's hosts, routes and activities above it would cost several
// times as much as the solver itself, and tutti has its own.
#include <xbt/mallocator.h>

#include <simgrid/kernel/resource/Model.hpp>
#include <string_view>
#include <vector>

#include "sim/engine/solver.hpp"

// After the others, because it lacks includes of its own.
#include <simgrid/version.h>

#if SIMGRID_VERSION_MAJOR > 4
#error "tutti needs SimGrid 3.32 to 4.x; -DTUTTI_WITH_SIMGRID=OFF builds it without the simulator"
#endif

namespace simgrid::kernel::lmm {

// SimGrid exports these functions, with the same signatures from 3.32 to 4.1, but does not install
// their header. A version that changes one fails to link.
class System {
 public:
  static System* build(std::string_view solver, bool selective_update);
  Constraint* constraint_new(resource::Resource* owner, double bound);
  Variable* variable_new(resource::Action* owner, double penalty, double bound,
                         std::size_t constraints);
  void expand(Constraint* constraint, Variable* variable, double weight, bool force_creation);
  void update_constraint_bound(Constraint* constraint, double bound);
  void variable_free(Variable* variable);
  void solve();
};

}  // namespace simgrid::kernel::lmm

namespace tutti::sim {

namespace lmm = simgrid::kernel::lmm;
namespace resource = simgrid::kernel::resource;

namespace {

// A variable's value can be read only through an action.
struct RateReader final : resource::Action {
  explicit RateReader(resource::Model* model) : Action(model, 1, false) {}
  void update_remains_lazy(double /*now*/) override {}

  double rate_of(lmm::Variable* variable) {
    set_variable(variable);
    const double rate = get_rate();
    set_variable(nullptr);
    return rate;
  }
};

class SimGridSolver final : public Solver {
 public:
  SimGridSolver() {
    // This lets SimGrid reuse the memory of variables.
    xbt_mallocator_initialization_is_done(0);
    model_.set_maxmin_system(system_);
  }

  Constraint* add_constraint(double capacity) override {
    if (constraints_in_use_ == constraints_.size())
      constraints_.push_back(system_->constraint_new(nullptr, capacity));
    lmm::Constraint* constraint = constraints_[constraints_in_use_++];
    system_->update_constraint_bound(constraint, capacity);
    return reinterpret_cast<Constraint*>(constraint);
  }

  Variable* add_variable(double peak_rate, std::size_t max_constraints) override {
    variables_.push_back(system_->variable_new(&reader_, 1, peak_rate, max_constraints));
    return reinterpret_cast<Variable*>(variables_.back());
  }

  void connect(Variable* variable, Constraint* constraint, double coefficient) override {
    system_->expand(reinterpret_cast<lmm::Constraint*>(constraint),
                    reinterpret_cast<lmm::Variable*>(variable), coefficient, false);
  }

  std::span<const double> solve() override {
    rates_.clear();
    if (!variables_.empty()) system_->solve();
    for (lmm::Variable* variable : variables_) {
      rates_.push_back(reader_.rate_of(variable));
      system_->variable_free(variable);
    }
    variables_.clear();
    constraints_in_use_ = 0;
    return rates_;
  }

 private:
  resource::Model model_{"tutti"};
  lmm::System* system_ = lmm::System::build("maxmin", false);  // the model owns it
  RateReader reader_{&model_};
  std::vector<lmm::Constraint*> constraints_;  // SimGrid frees them only with the system
  std::size_t constraints_in_use_ = 0;
  std::vector<lmm::Variable*> variables_;
  std::vector<double> rates_;
};

}  // namespace

Solver* tutti_new_solver() { return new SimGridSolver; }

}  // namespace tutti::sim

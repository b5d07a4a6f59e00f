// The solver is called directly. SimGrid's hosts, routes and activities above it would cost several
// times as much as the solver itself, and tutti has its own.
#include <xbt/mallocator.h>

#include <simgrid/kernel/resource/Model.hpp>
#include <string_view>
#include <vector>

#include "sim/engine/recycler.hpp"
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
  void update_variable_bound(Variable* variable, double bound);
  void variable_free(Variable* variable);
  void solve();
};

}  // namespace simgrid::kernel::lmm

namespace tutti::sim {

namespace lmm = simgrid::kernel::lmm;
namespace resource = simgrid::kernel::resource;

// The solver reports its results through actions.
struct Solver::Variable final : resource::Action {
  explicit Variable(resource::Model* model) : Action(model, 1, false) {}
  void update_remains_lazy(double /*now*/) override {}

  void* owner = nullptr;
  double peak_rate = 0;
  bool solved = false;
};

namespace {

class SimGridSolver final : public Solver {
 public:
  SimGridSolver() {
    // This lets SimGrid reuse the memory of variables.
    xbt_mallocator_initialization_is_done(0);
    model_.set_maxmin_system(system_);
  }

  Constraint* add_constraint(double capacity) override {
    return reinterpret_cast<Constraint*>(system_->constraint_new(nullptr, capacity));
  }

  Variable* add_variable(void* owner, double peak_rate, std::size_t max_constraints) override {
    Variable& variable = variables_.take(&model_);
    variable.owner = owner;
    variable.peak_rate = peak_rate;
    variable.solved = false;
    variable.set_variable(system_->variable_new(&variable, 1, peak_rate, max_constraints));
    return &variable;
  }

  void connect(Variable* variable, Constraint* constraint, double coefficient) override {
    system_->expand(reinterpret_cast<lmm::Constraint*>(constraint), variable->get_variable(),
                    coefficient, false);
    // SimGrid expects a variable to get all its constraints at once. Setting the bound makes it
    // solve the earlier ones again too.
    if (variable->solved)
      system_->update_variable_bound(variable->get_variable(), variable->peak_rate);
  }

  void remove(Variable* variable) override {
    system_->variable_free(variable->get_variable());
    variable->set_variable(nullptr);
    variables_.give_back(*variable);
  }

  std::span<const Rate> solve() override {
    system_->solve();
    rates_.clear();
    model_.get_modified_set()->clear_and_dispose([this](resource::Action* action) {
      auto& variable = static_cast<Variable&>(*action);
      variable.solved = true;
      rates_.push_back({variable.owner, variable.get_rate()});
    });
    return rates_;
  }

 private:
  resource::Model model_{"tutti"};
  lmm::System* system_ = lmm::System::build("maxmin", true);  // the model owns it
  Recycler<Variable> variables_;
  std::vector<Rate> rates_;
};

}  // namespace

Solver* tutti_new_solver() { return new SimGridSolver; }

}  // namespace tutti::sim

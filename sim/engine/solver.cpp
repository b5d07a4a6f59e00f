#include "sim/engine/solver.hpp"

#include <atomic>
#include <tutti/error.hpp>

#include "algorithms/base/libraries.hpp"

namespace tutti::sim {
namespace {

constexpr std::string_view module_name = "libtutti-simgrid.so";

bool has_module() { return std::filesystem::exists(detail::own_module(module_name)); }

auto load_factory() {
  return reinterpret_cast<decltype(&tutti_new_solver)>(
      detail::symbol_in_own_module(module_name, "tutti_new_solver", "cannot load SimGrid"));
}

}  // namespace

void Solver::check_available() {
  if (has_module()) return;
  throw InputError(
      "this tutti was built without SimGrid, so it cannot simulate; rebuild it with "
      "-DTUTTI_WITH_SIMGRID=ON");
}

std::unique_ptr<Solver> Solver::make() { return std::unique_ptr<Solver>{load_factory()()}; }

void Solver::expect_workers(std::size_t count) {
  constexpr std::size_t few = 4;
  static std::atomic<std::size_t> so_far = 0;
  so_far += count;
  if (so_far > few && has_module()) load_factory();
}

}  // namespace tutti::sim

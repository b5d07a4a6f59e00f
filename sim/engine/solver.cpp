#include "sim/engine/solver.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <atomic>
#include <tutti/error.hpp>

#include "algorithms/base/libraries.hpp"

namespace tutti::sim {
namespace {

std::filesystem::path module_path() { return detail::own_module("libtutti-simgrid.so"); }

void* load_module() { return dlopen(module_path().c_str(), RTLD_LAZY); }

}  // namespace

void Solver::check_available() {
  if (std::filesystem::exists(module_path())) return;
  throw InputError(
      "this tutti was built without SimGrid, so it cannot simulate; rebuild it with "
      "-DTUTTI_WITH_SIMGRID=ON");
}

std::unique_ptr<Solver> Solver::make() {
  void* module = load_module();
  void* factory = module == nullptr ? nullptr : dlsym(module, "tutti_new_solver");
  if (factory == nullptr) throw Error(fmt::format("cannot load SimGrid: {}", dlerror()));
  return std::unique_ptr<Solver>{reinterpret_cast<decltype(&tutti_new_solver)>(factory)()};
}

void Solver::expect_workers(std::size_t count) {
  constexpr std::size_t few = 4;
  static std::atomic<std::size_t> so_far = 0;
  so_far += count;
  if (so_far > few) load_module();
}

}  // namespace tutti::sim

// Takes the place of engine.cpp in a build without SimGrid.
#include <tutti/error.hpp>

#include "sim/engine/engine.hpp"

namespace tutti::sim {

Engine& Engine::instance() {
  throw InputError(
      "this tutti was built without SimGrid, so it cannot simulate; rebuild it with "
      "-DTUTTI_WITH_SIMGRID=ON");
}

}  // namespace tutti::sim

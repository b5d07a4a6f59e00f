#include "real/job/mpi_loader.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include "algorithms/base/libraries.hpp"

namespace tutti::real {

Communicator connect_over_mpi(const Settings& settings) {
  constexpr const char* entry_name = "tutti_connect_mpi";
  void* entry = dlsym(RTLD_DEFAULT, entry_name);
  if (entry == nullptr) {
    void* library =
        dlopen(detail::own_library("libtutti-mpi-endpoint.so").c_str(), RTLD_NOW | RTLD_GLOBAL);
    if (library != nullptr) entry = dlsym(library, entry_name);
  }
  if (entry == nullptr) {
    throw InputError(
        fmt::format("transport mpi needs a tutti that was built with MPI: {}", dlerror()));
  }
  std::optional<Communicator> world;
  reinterpret_cast<decltype(&tutti_connect_mpi)>(entry)(settings, world);
  return *world;
}

}  // namespace tutti::real

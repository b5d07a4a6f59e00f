#include "real/job/mpi_loader.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <filesystem>

namespace tutti::real {
namespace {

// It is installed beside this library.
std::filesystem::path endpoint_library() {
  Dl_info info{};
  dladdr(reinterpret_cast<void*>(&endpoint_library), &info);
  return std::filesystem::path{info.dli_fname}.replace_filename("libtutti-mpi-endpoint.so");
}

}  // namespace

Communicator connect_over_mpi(const Settings& settings) {
  constexpr const char* entry_name = "tutti_connect_mpi";
  void* entry = dlsym(RTLD_DEFAULT, entry_name);
  if (entry == nullptr) {
    void* library = dlopen(endpoint_library().c_str(), RTLD_NOW | RTLD_GLOBAL);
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

#include "algorithms/recording/archive.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <tutti/error.hpp>

#include "algorithms/base/libraries.hpp"

namespace tutti::recording {

const ArchiveFormat& otf2() {
  static const void* const format = [] {
    void* module = dlopen(detail::own_module("libtutti-otf2.so").c_str(), RTLD_NOW);
    if (const void* found = module != nullptr ? dlsym(module, "tutti_otf2") : nullptr) return found;
    throw InputError(
        fmt::format("recordings need a tutti that was built with OTF2 3: {}", dlerror()));
  }();
  return *static_cast<const ArchiveFormat*>(format);
}

}  // namespace tutti::recording

#include "algorithms/base/libraries.hpp"

#include <dlfcn.h>

#include <string>
#include <tutti/error.hpp>
#include <tutti/plugin.hpp>

namespace tutti::detail {

std::filesystem::path own_module(std::string_view file_name) {
  static const char in_this_library = 0;
  Dl_info info{};
  dladdr(&in_this_library, &info);
  return std::filesystem::path{info.dli_fname}.replace_filename(file_name);
}

void* symbol_in_own_module(std::string_view file_name, const char* symbol,
                           std::string_view failure) {
  void* module = dlopen(own_module(file_name).c_str(), RTLD_LAZY);
  if (void* found = module != nullptr ? dlsym(module, symbol) : nullptr) return found;
  throw InputError(std::string{failure} + ": " + dlerror());
}

std::filesystem::path own_library(std::string_view file_name) {
  return own_module(file_name) += "." TUTTI_PLUGIN_VERSION;
}

}  // namespace tutti::detail

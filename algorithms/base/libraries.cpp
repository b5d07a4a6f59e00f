#include "algorithms/base/libraries.hpp"

#include <dlfcn.h>

#include <tutti/plugin.hpp>

namespace tutti::detail {

std::filesystem::path own_module(std::string_view file_name) {
  static const char in_this_library = 0;
  Dl_info info{};
  dladdr(&in_this_library, &info);
  return std::filesystem::path{info.dli_fname}.replace_filename(file_name);
}

std::filesystem::path own_library(std::string_view file_name) {
  return own_module(file_name) += "." TUTTI_PLUGIN_VERSION;
}

}  // namespace tutti::detail

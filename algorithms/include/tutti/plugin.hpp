// Makes a shared library's algorithms available to `tutti COMMAND --plugin LIB`.
#pragma once

#include <tutti/algorithm.hpp>
#include <vector>

/// A plug-in is loaded only by a tutti of this major and minor version.
#define TUTTI_PLUGIN_VERSION "0.2"

/// Use it once in a plug-in, outside any namespace: `TUTTI_PLUGIN(my_ring(), my_tree())`. Each
/// argument is a tutti::Algorithm.
#define TUTTI_PLUGIN(...)                                                        \
  extern "C" [[gnu::visibility("default")]] const char* tutti_plugin_version() { \
    return TUTTI_PLUGIN_VERSION;                                                 \
  }                                                                              \
  extern "C" [[gnu::visibility("default")]] void tutti_plugin_algorithms(        \
      std::vector<tutti::Algorithm>* tutti_algorithms) {                         \
    *tutti_algorithms = {__VA_ARGS__};                                           \
  }

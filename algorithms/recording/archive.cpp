#include "algorithms/recording/archive.hpp"

#include "algorithms/base/libraries.hpp"

namespace tutti::recording {

const ArchiveFormat& otf2() {
  static const void* const format = detail::symbol_in_own_module(
      "libtutti-otf2.so", "tutti_otf2", "recordings need a tutti that was built with OTF2 3");
  return *static_cast<const ArchiveFormat*>(format);
}

}  // namespace tutti::recording

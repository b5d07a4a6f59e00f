#pragma once

#include <unistd.h>

#include <array>
#include <string>

namespace tutti::detail {

/// This machine's name, as gethostname gives it.
inline std::string own_host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

}  // namespace tutti::detail

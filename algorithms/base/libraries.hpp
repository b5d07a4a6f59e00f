#pragma once

#include <filesystem>
#include <string_view>

namespace tutti::detail {

/// The path of one of tutti's shared libraries, which are installed side by side.
std::filesystem::path own_library(std::string_view file_name);

}  // namespace tutti::detail

#pragma once

#include <filesystem>
#include <string_view>

namespace tutti::detail {

/// The path of one of tutti's modules, which are installed beside its libraries: `libname.so`.
std::filesystem::path own_module(std::string_view file_name);
/// Loads that module, and returns the address of one of its symbols. If either is missing, it
/// throws InputError with `failure` and the loader's reason.
void* symbol_in_own_module(std::string_view file_name, const char* symbol,
                           std::string_view failure);
/// The path of a library, with its version: a wheel lacks the symbolic link that has none.
std::filesystem::path own_library(std::string_view file_name);

}  // namespace tutti::detail

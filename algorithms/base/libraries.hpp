#pragma once

#include <filesystem>
#include <string_view>

namespace tutti::detail {

/// The path of one of tutti's modules, `libname.so`, in the folder of its libraries.
std::filesystem::path own_module(std::string_view file_name);
/// Loads that module, and returns the address of a symbol. If either is missing, throws InputError
/// with `failure` and the loader's reason.
void* symbol_in_own_module(std::string_view file_name, const char* symbol,
                           std::string_view failure);
/// The path of one of tutti's libraries, with its version, because a wheel lacks the unversioned
/// symbolic link.
std::filesystem::path own_library(std::string_view file_name);

}  // namespace tutti::detail

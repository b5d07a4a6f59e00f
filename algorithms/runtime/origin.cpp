#include "algorithms/runtime/origin.hpp"

#include <fmt/core.h>

#include <filesystem>

namespace tutti::detail {

bool is_in_tutti(std::source_location site) {
  constexpr std::string_view own_file = std::source_location::current().file_name();
  constexpr std::string_view root = own_file.substr(0, own_file.rfind("algorithms/runtime/"));
  const std::string_view file = site.file_name();
  if (file.starts_with(root)) {
    const std::string_view rest = file.substr(root.size());
    if (rest.starts_with("algorithms/") || rest.starts_with("verify/")) return true;
  }
  return file.find("include/tutti/") != std::string_view::npos;
}

std::string place_of(const Origin& origin, std::source_location site) {
  if (origin.label != nullptr) return origin.label;
  const bool is_nested = origin.caller.line() != 0 && is_in_tutti(site);
  const std::source_location own = is_nested ? origin.caller : site;
  std::string_view file = own.file_name();
  while (file.starts_with("../")) file.remove_prefix(3);
  std::string place = fmt::format("{}:{}", file, own.line());
  if (!is_nested) return place;
  const std::filesystem::path inner{site.file_name()};
  return fmt::format("{}, in {}:{}", place,
                     (inner.parent_path().filename() / inner.filename()).string(), site.line());
}

}  // namespace tutti::detail

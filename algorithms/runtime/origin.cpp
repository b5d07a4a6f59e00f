#include "algorithms/runtime/origin.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>

namespace tutti::detail {

bool is_in_tutti(std::source_location site) {
  const std::string_view file = site.file_name();
  constexpr std::array folders{"algorithms/collectives/", "include/tutti/", "algorithms/runtime/"};
  return std::ranges::any_of(
      folders, [&](const char* folder) { return file.find(folder) != std::string_view::npos; });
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

#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace tutti::scenarios {

/// A start tag. It lasts only as long as the visit.
struct XmlElement {
  /// Null if it has none of that name.
  const char* attribute(std::string_view key) const;

  std::string_view name;
  std::size_t depth = 0;  ///< the root's is 0
  std::size_t line = 0;
  const char** attributes = nullptr;  ///< names and values in turn, up to a null
};

/// Visits each element of UTF-8 text in order. Throws InputError with `file` and the line, also for
/// one that `visit` throws.
void read_xml(std::string_view text, const std::string& file,
              const std::function<void(const XmlElement&)>& visit);

}  // namespace tutti::scenarios

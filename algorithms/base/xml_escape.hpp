#pragma once

#include <string>
#include <string_view>

namespace tutti::detail {

/// `text` for an element or a quoted attribute of XML or HTML. Control characters other than tabs
/// and line ends become `?`, because XML 1.0 cannot hold them.
inline std::string xml_escaped(std::string_view text) {
  std::string xml;
  for (const char c : text) {
    if (std::string_view{"&<>\"'"}.find(c) != std::string_view::npos) {
      xml += "&#" + std::to_string(int{c}) + ";";
    } else {
      xml += static_cast<unsigned char>(c) < ' ' && c != '\n' && c != '\t' ? '?' : c;
    }
  }
  return xml;
}

}  // namespace tutti::detail

#pragma once

#include "scenarios/present/format/page.hpp"

namespace tutti::scenarios {

/// One page that needs no script, no other file and no network.
std::string to_html(const Page& page);

/// Text as it may stand in HTML or SVG, also inside an attribute.
std::string escaped(std::string_view text);

}  // namespace tutti::scenarios

#pragma once

#include <filesystem>

#include "scenarios/present/format/page.hpp"

namespace tutti::scenarios {

/// One page that needs no script, no other file and no network.
std::string to_html(const Page& page);

/// The same to stand inside another page, such as a notebook, whose style it leaves alone.
std::string to_html_fragment(const Page& page);

/// Throws InputError if a report cannot be written there, or the name promises another format.
void check_report_path(const std::filesystem::path& path);

/// Text as it may stand in HTML or SVG, also inside an attribute.
std::string escaped(std::string_view text);

}  // namespace tutti::scenarios

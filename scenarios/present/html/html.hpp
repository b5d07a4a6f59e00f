#pragma once

#include "scenarios/present/format/page.hpp"

namespace tutti::scenarios {

/// One page that needs no script, no other file and no network.
std::string to_html(const Page& page);

/// The same to stand inside another page, such as a notebook, whose style it leaves alone.
std::string to_html_fragment(const Page& page);

struct ChartFile {
  std::string name;  ///< like `1-2-bus-bandwidth.svg`, by section and figure
  std::string content;
};
std::vector<ChartFile> chart_files(const Page& page);

}  // namespace tutti::scenarios

// Answers for people. The same page becomes text for a terminal, or an HTML report.
#pragma once

#include "scenarios/present/format/table.hpp"

namespace tutti::scenarios {

struct Exhibit {
  std::string caption;
  Table table;
};

/// Only in the report. See charts.hpp.
struct Figure {
  std::string caption;
  std::string html;  ///< if it is empty, the figure is left out
  bool wide = false;
};

struct Section {
  std::string title;
  Table answer{};                              ///< on a terminal, it comes before the findings
  std::vector<std::string> answer_in_words{};  ///< the report leads with these instead
  std::vector<std::string> findings{};
  std::vector<Figure> figures{};
  std::vector<Exhibit> exhibits{};
};

struct Page {
  std::string title;
  std::vector<std::string> introduction{};  ///< paragraphs
  std::vector<Section> sections{};
  std::vector<std::string> notes{};  ///< what was assumed
};

std::string to_text(const Page& page);

}  // namespace tutti::scenarios

// Answers for people. The same page becomes text for a terminal, Markdown, or an HTML report.
#pragma once

#include "scenarios/present/format/table.hpp"

namespace tutti::scenarios {

/// The most findings of a section. More would bury the answer.
inline constexpr std::size_t max_findings = 5;

struct Exhibit {
  std::string caption;
  Table table;
  bool is_detail = true;  ///< false if the section would not answer its question without it
};

/// The inside of an SVG element. See charts.hpp.
struct Picture {
  double width = 0;
  double height = 0;
  std::string shapes{};
};

/// Only in the report. It is left out if its picture has no shapes.
struct Figure {
  std::string caption;
  Picture picture;
  bool starts_row = false;  ///< so that it stands beside the next, which it is compared with
};

struct Section {
  std::string title;
  Table answer{};
  std::string headline{};               ///< the answer in a sentence, for the report
  std::vector<std::string> findings{};  ///< the most useful first
  std::vector<std::string> notes{};     ///< what was estimated, assumed or skipped
  std::vector<Figure> figures{};
  std::vector<Exhibit> exhibits{};
};

struct Page {
  std::string title;
  std::vector<std::string> introduction{};  ///< paragraphs
  std::vector<Section> sections{};
  std::vector<std::string> notes{};  ///< what was assumed
  /// A sentence for each section. Only text has it, at the end, where a terminal still shows it.
  std::vector<std::string> summary{};
  bool shows_details = true;  ///< in text and Markdown; a report always has them

  bool shows(const Exhibit& exhibit) const { return shows_details || !exhibit.is_detail; }
};

std::string to_text(const Page& page);

}  // namespace tutti::scenarios

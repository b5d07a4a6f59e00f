#include "scenarios/present/html/html.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "algorithms/base/text.hpp"
#include "algorithms/base/xml_escape.hpp"
#include "scenarios/present/html/svg.hpp"

namespace tutti::scenarios {
namespace {

constexpr std::string_view head = R"html(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
)html";

constexpr std::string_view page_style = R"css(
font: 15px/1.45 system-ui, sans-serif; color: #1d2430; background: #fff;
max-width: 1120px; margin: 0 auto; padding: 24px 28px 48px; overflow-wrap: break-word;
)css";

constexpr std::string_view rules = R"css(
h1 { font-size: 26px; margin: 0 0 4px }
h2 { font-size: 18px; margin: 30px 0 12px; padding-bottom: 5px; border-bottom: 1px solid #dde2ea }
h3 { font-size: 15px; margin: 12px 0 4px }
header p, footer { color: #5a6577; margin: 2px 0 }
footer { margin-top: 30px; font-size: 13px }
a { color: inherit; text-decoration: none }
.findings { background: #f4f7fb; border-left: 4px solid #2563c9; margin-top: 16px;
            padding: 2px 20px 14px }
.findings ul { margin: 0; padding-left: 20px }
.findings p { color: #5a6577; font-size: 13px; margin: 3px 0 0 20px }
.figures { display: grid; gap: 18px 28px; margin: 14px 0;
           grid-template-columns: repeat(auto-fill, minmax(min(440px, 100%), 1fr)) }
figure { margin: 0; min-width: 0 }
figure.first { grid-column-start: 1 }
figure.wide { grid-column: 1 / -1 }
figcaption { font-weight: 600; font-size: 14px; margin-bottom: 4px }
figcaption a { color: #8791a1; font-size: 11px; font-weight: 400; white-space: nowrap }
svg { display: block; width: 100% }
@media print { figcaption a { display: none } figure { break-inside: avoid } }
details { margin: 6px 0; overflow-x: auto }
summary { cursor: pointer; color: #2563c9 }
table { border-collapse: collapse; font-size: 13px; margin: 6px 0 14px;
        font-variant-numeric: tabular-nums }
th, td { padding: 3px 10px; text-align: left; white-space: nowrap; border-bottom: 1px solid #e6eaf0 }
.number, .part { text-align: right }
.part { padding-right: 0 }
)css";

std::string elements(std::string_view tag, const std::vector<std::string>& texts) {
  std::string html;
  for (const std::string& text : texts)
    html += fmt::format("<{0}>{1}</{0}>\n", tag, detail::xml_escaped(text));
  return html;
}

// A column with a ± becomes three, so that the parts of its cells line up.
std::string html_of(const Table& table) {
  std::vector<std::string> lines(table.lines.size(), "<tr>");
  std::string html = "<table>\n<tr>";
  std::size_t columns = table.titles.size();
  for (const std::vector<std::string>& line : table.lines) columns = std::max(columns, line.size());
  for (std::size_t column = 0; column < columns; ++column) {
    const std::vector<CellParts> cells = parts_of_cells(table, column);
    const std::string_view style = holds_numbers(table, column) ? " class=number" : "";
    if (column < table.titles.size()) {
      html += fmt::format("<th{}>{}", cells.empty() ? style : " class=number colspan=3",
                          detail::xml_escaped(table.titles[column]));
    }
    for (std::size_t i = 0; i < lines.size(); ++i) {
      if (column >= table.lines[i].size()) continue;
      if (cells.empty()) {
        lines[i] += fmt::format("<td{}>{}", style, detail::xml_escaped(table.lines[i][column]));
        continue;
      }
      const auto& [quantity, error, ratio] = cells[i];
      lines[i] += fmt::format("<td class=part>{}<td class=part>{}<td class=number>{}",
                              detail::xml_escaped(quantity), detail::xml_escaped(error),
                              detail::xml_escaped(ratio));
    }
  }
  for (const std::string& line : lines) html += '\n' + line;
  return html + "\n</table>\n";
}

std::string html_of(const Exhibit& exhibit, bool may_be_open) {
  constexpr std::size_t max_open_lines = 16;
  const bool open = may_be_open && exhibit.table.lines.size() <= max_open_lines;
  return fmt::format("<details{}><summary>{}</summary>\n{}</details>\n", open ? " open" : "",
                     detail::xml_escaped(exhibit.caption), html_of(exhibit.table));
}

bool is_letter_or_digit(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0;
}

std::string file_name_of(std::size_t section, std::size_t figure, std::string_view caption) {
  constexpr std::size_t max_name_length = 80;
  std::string name = fmt::format("{}-{}-", section + 1, figure + 1);
  for (const char letter : detail::to_lower(caption.substr(0, max_name_length))) {
    if (is_letter_or_digit(letter) || name.back() != '-')
      name += is_letter_or_digit(letter) ? letter : '-';
  }
  if (name.back() == '-') name.pop_back();
  return name + ".svg";
}

std::string download_link(const ChartFile& file) {
  std::string address;
  for (char letter : file.content) {
    // Either quote serves in XML, and this one needs no escape.
    if (letter == '"') letter = '\'';
    if (is_letter_or_digit(letter) ||
        std::string_view{" .,-=/'"}.find(letter) != std::string::npos) {
      address += letter;
    } else {
      address += fmt::format("%{:02X}", static_cast<unsigned char>(letter));
    }
  }
  return fmt::format(R"(<a download="{}" href="data:image/svg+xml,{}">Save SVG</a>)", file.name,
                     address);
}

// Calls `use(figure, file)` for each figure that shows something.
template <class Use>
void for_each_figure(const Page& page, std::size_t section, const Use& use) {
  std::size_t count = 0;
  for (const Figure& figure : page.sections[section].figures) {
    if (figure.picture.shapes.empty()) continue;
    use(figure, ChartFile{file_name_of(section, count++, figure.caption), to_svg_file(figure)});
  }
}

std::string evidence_of(const Page& page, std::size_t index) {
  std::string html;
  for_each_figure(page, index, [&](const Figure& figure, const ChartFile& file) {
    html += fmt::format("<figure{}><figcaption>{} {}</figcaption>\n{}</figure>\n",
                        figure.picture.width > half_width ? " class=wide"
                        : figure.starts_row               ? " class=first"
                                                          : "",
                        detail::xml_escaped(figure.caption), download_link(file),
                        to_svg_element(figure));
  });
  if (!html.empty()) html = "<div class=figures>\n" + html + "</div>\n";
  const Section& section = page.sections[index];
  if (!section.answer.lines.empty())
    html += html_of({"The answer as a table", section.answer}, true);
  for (const Exhibit& exhibit : section.exhibits) {
    if (!exhibit.table.lines.empty()) html += html_of(exhibit, html.empty());
  }
  return html;
}

std::string summary_of(const Section& section) {
  std::string items = elements("li", section.findings);
  if (!section.headline.empty()) items.insert(0, elements("li", {section.headline}));
  return (items.empty() ? "" : "<ul>\n" + items + "</ul>\n") + elements("p", section.notes);
}

std::string title_of(const Page& page) {
  return detail::xml_escaped(page.title.empty() ? "tutti report" : page.title);
}

std::string body_of(const Page& page) {
  std::string summaries;
  std::string sections;
  for (std::size_t i = 0; i < page.sections.size(); ++i) {
    std::string title = detail::xml_escaped(page.sections[i].title);
    if (const std::string evidence = evidence_of(page, i); !evidence.empty()) {
      sections += fmt::format("<h2 id=\"study-{}\">{}</h2>\n{}", i + 1, title, evidence);
      title = fmt::format("<a href=\"#study-{}\">{}</a>", i + 1, title);
    }
    if (const std::string summary = summary_of(page.sections[i]); !summary.empty())
      summaries += fmt::format("<h3>{}</h3>\n{}", title, summary);
  }
  if (!summaries.empty()) summaries = "<div class=findings>\n" + summaries + "</div>\n";
  return fmt::format("<header><h1>{}</h1>\n{}</header>\n{}{}<footer>\n{}</footer>\n",
                     title_of(page), elements("p", page.introduction), summaries, sections,
                     elements("p", page.notes));
}

}  // namespace

std::vector<ChartFile> chart_files(const Page& page) {
  std::vector<ChartFile> files;
  for (std::size_t i = 0; i < page.sections.size(); ++i)
    for_each_figure(page, i, [&](const Figure&, const ChartFile& file) { files.push_back(file); });
  return files;
}

std::string to_html(const Page& page) {
  return fmt::format("{}<style>\nbody {{{}}}{}</style>\n<title>{}</title>\n{}</html>\n", head,
                     page_style, rules, title_of(page), body_of(page));
}

std::string to_html_fragment(const Page& page) {
  return fmt::format(
      "<style>\n.tutti-report {{{}{}}}\n</style>\n<div class=tutti-report>\n{}</div>\n", page_style,
      rules, body_of(page));
}

}  // namespace tutti::scenarios

#include "scenarios/present/html/html.hpp"

#include <fmt/core.h>

#include <array>
#include <tutti/error.hpp>

#include "algorithms/base/files.hpp"
#include "algorithms/base/text.hpp"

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
.figures { display: grid; gap: 18px 28px; margin-bottom: 14px;
           grid-template-columns: repeat(auto-fill, minmax(min(440px, 100%), 1fr)) }
figure { margin: 0; min-width: 0 }
figure.wide { grid-column: 1 / -1 }
figcaption { font-weight: 600; font-size: 14px; margin-bottom: 4px }
svg { display: block; width: 100%; font-size: 12px }
svg text { fill: #5a6577 }
svg .on-colour { fill: #fff; font-weight: 600 }
svg .grid { stroke: #e6eaf0 }
.legend { font-size: 12px; color: #3c4657; display: flex; flex-wrap: wrap; gap: 0 14px }
.legend i { display: inline-block; width: 14px; height: 8px; margin-right: 5px; border-radius: 2px }
details { margin: 6px 0; overflow-x: auto }
summary { cursor: pointer; color: #2563c9 }
table { border-collapse: collapse; font-size: 13px; margin: 6px 0 14px;
        font-variant-numeric: tabular-nums }
th, td { padding: 3px 10px; text-align: left; white-space: nowrap; border-bottom: 1px solid #e6eaf0 }
.number { text-align: right }
)css";

std::string elements(std::string_view tag, const std::vector<std::string>& texts) {
  std::string html;
  for (const std::string& text : texts) html += fmt::format("<{0}>{1}</{0}>\n", tag, escaped(text));
  return html;
}

std::string html_of(const Table& table) {
  std::vector<bool> numbers;
  for (std::size_t i = 0; i < table.titles.size(); ++i) numbers.push_back(holds_numbers(table, i));
  std::string html = "<table>\n";
  const auto write = [&](std::string_view tag, const std::vector<std::string>& line) {
    html += "<tr>";
    for (std::size_t i = 0; i < line.size(); ++i) {
      html += fmt::format("<{}{}>{}", tag, i < numbers.size() && numbers[i] ? " class=number" : "",
                          escaped(line[i]));
    }
    html += '\n';
  };
  write("th", table.titles);
  for (const std::vector<std::string>& line : table.lines) write("td", line);
  return html + "</table>\n";
}

std::string folded(const std::string& caption, const Table& table) {
  return fmt::format("<details><summary>{}</summary>\n{}</details>\n", escaped(caption),
                     html_of(table));
}

std::string html_of(const Section& section) {
  std::string html = "<div class=figures>\n";
  for (const Figure& figure : section.figures) {
    if (figure.html.empty()) continue;
    html += fmt::format("<figure{}><figcaption>{}</figcaption>\n{}</figure>\n",
                        figure.wide ? " class=wide" : "", escaped(figure.caption), figure.html);
  }
  html += "</div>\n";
  if (!section.answer.lines.empty()) html += folded("The answer as a table", section.answer);
  for (const Exhibit& exhibit : section.exhibits) html += folded(exhibit.caption, exhibit.table);
  return html;
}

}  // namespace

std::string escaped(std::string_view text) {
  std::string html;
  for (const char letter : text) {
    if (std::string_view{"&<>\"'"}.find(letter) == std::string_view::npos) {
      html += letter;
    } else {
      html += fmt::format("&#{};", static_cast<int>(letter));
    }
  }
  return html;
}

void check_report_path(const std::filesystem::path& path) {
  static constexpr auto others = std::to_array<std::string_view>(
      {".svg", ".png", ".jpg", ".jpeg", ".pdf", ".md", ".json", ".csv"});
  detail::check_writable(path);
  if (std::ranges::count(others, detail::to_lower(path.extension().string())) == 0) return;
  throw InputError(fmt::format("--report writes HTML, not {}; name the file {}.html",
                               path.extension().string(), path.stem().string()));
}

namespace {

std::string title_of(const Page& page) {
  return escaped(page.title.empty() ? "tutti report" : page.title);
}

std::string body_of(const Page& page) {
  std::string findings;
  std::string sections;
  for (std::size_t i = 0; i < page.sections.size(); ++i) {
    const Section& section = page.sections[i];
    findings += fmt::format("<h3><a href=\"#study-{}\">{}</a></h3>\n<ul>\n{}{}</ul>\n", i + 1,
                            escaped(section.title), elements("li", section.answer_in_words),
                            elements("li", section.findings));
    sections += fmt::format("<h2 id=\"study-{}\">{}</h2>\n{}", i + 1, escaped(section.title),
                            html_of(section));
  }
  return fmt::format(
      "<header><h1>{}</h1>\n{}</header>\n<div class=findings>\n{}</div>\n{}<footer>\n{}</footer>\n",
      title_of(page), elements("p", page.introduction), findings, sections,
      elements("p", page.notes));
}

}  // namespace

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

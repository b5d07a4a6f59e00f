#include "scenarios/present/format/page.hpp"

#include <algorithm>

namespace tutti::scenarios {
namespace {

std::string heading(const std::string& title) {
  std::string text = "\n" + wrapped(title);
  for (std::size_t i = 0; i < std::min(width_of(title), line_width); ++i) text += "─";
  return text + '\n';
}

std::string answers_of(const Section& section) {
  std::string text = heading(section.title);
  if (!section.answer.lines.empty()) text += to_text(section.answer) + '\n';
  for (const std::string& finding : section.findings) text += wrapped(finding, "• ");
  for (const std::string& note : section.notes) text += wrapped(note);
  return text;
}

std::string exhibits_of(const Page& page, const Section& section) {
  std::string text;
  for (const Exhibit& exhibit : section.exhibits) {
    if (page.shows(exhibit)) text += '\n' + wrapped(exhibit.caption) + to_text(exhibit.table);
  }
  return text;
}

}  // namespace

std::string to_text(const Page& page) {
  std::string text = page.title.empty() ? "" : wrapped(page.title);
  for (const std::string& paragraph : page.introduction) text += wrapped(paragraph);
  for (const Section& section : page.sections)
    text += answers_of(section) + exhibits_of(page, section);
  if (!page.notes.empty()) text += '\n';
  for (const std::string& note : page.notes) text += wrapped(note);
  const auto is_cut_short = [&](const Section& section) {
    return !std::ranges::all_of(section.exhibits,
                                [&](const auto& each) { return page.shows(each); });
  };
  if (std::ranges::any_of(page.sections, is_cut_short)) text += "--details adds the long tables.\n";
  if (!page.summary.empty()) text += heading("In short");
  for (const std::string& sentence : page.summary) text += wrapped(sentence, "• ");
  return text;
}

}  // namespace tutti::scenarios

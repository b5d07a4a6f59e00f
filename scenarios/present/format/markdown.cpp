#include "scenarios/present/format/markdown.hpp"

#include <algorithm>
#include <cctype>

#include "algorithms/base/text.hpp"

namespace tutti::scenarios {
namespace {

bool is_in_word(std::string_view text, std::size_t at) {
  const auto is_letter = [&](std::size_t i) {
    return i < text.size() && std::isalnum(static_cast<unsigned char>(text[i])) != 0;
  };
  return is_letter(at - 1) && is_letter(at + 1);
}

std::string inline_text(std::string_view text) {
  std::string safe;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool is_markup = std::string_view{"\\`*[]<|&~#$"}.find(text[i]) != std::string::npos;
    if (is_markup || (text[i] == '_' && !is_in_word(text, i))) safe += '\\';
    safe += text[i] == '\n' ? ' ' : text[i];
  }
  return safe;
}

// At the start of a line, `-`, `>` or `1.` would begin a list or a quotation.
std::string block_text(std::string_view text) {
  std::string safe = inline_text(detail::trim(text));
  const std::size_t mark = safe.find_first_not_of("0123456789");
  if (mark == safe.find_first_of(mark == 0 ? "-+>" : ".)") && mark != std::string::npos)
    safe.insert(mark, "\\");
  return safe;
}

}  // namespace

std::string to_markdown(const Table& table) {
  if (table.lines.empty()) return "";
  const std::size_t columns = std::max(
      table.titles.size(), std::ranges::max_element(table.lines, {}, std::ranges::size)->size());
  const auto line_of = [&](const std::vector<std::string>& cells) {
    std::string line;
    for (std::size_t i = 0; i < columns; ++i)
      line += "| " + (i < cells.size() ? inline_text(cells[i]) : "") + ' ';
    return line + "|\n";
  };
  std::string text = line_of(table.titles);
  for (std::size_t i = 0; i < columns; ++i) text += holds_numbers(table, i) ? "|--:" : "|---";
  text += "|\n";
  for (const std::vector<std::string>& line : table.lines) text += line_of(line);
  return text;
}

std::string to_markdown(const Page& page) {
  std::vector<std::string> blocks;
  const auto add_paragraphs = [&](const std::vector<std::string>& paragraphs) {
    for (const std::string& paragraph : paragraphs) blocks.push_back(block_text(paragraph) + '\n');
  };
  if (!page.title.empty()) blocks.push_back("# " + inline_text(page.title) + '\n');
  add_paragraphs(page.introduction);
  for (const Section& section : page.sections) {
    blocks.push_back("## " + inline_text(section.title) + '\n');
    blocks.push_back(to_markdown(section.answer));
    std::string& list = blocks.emplace_back();
    for (const std::string& finding : section.findings) list += "- " + block_text(finding) + '\n';
    add_paragraphs(section.notes);
    for (const Exhibit& exhibit : section.exhibits) {
      if (!page.shows(exhibit)) continue;
      blocks.push_back("### " + inline_text(exhibit.caption) + '\n');
      blocks.push_back(to_markdown(exhibit.table));
    }
  }
  add_paragraphs(page.notes);
  std::erase(blocks, "");
  return detail::joined(blocks, "\n");
}

}  // namespace tutti::scenarios

#include "sim/formats/importers/dot_tokens.hpp"

#include <tutti/error.hpp>
#include <utility>

#include "algorithms/base/text.hpp"

namespace tutti::topology::dot {
namespace {

bool is_letter(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '.' ||
         (c & 0x80) != 0;
}

bool starts_graph(std::string_view text) {
  const std::string lower = detail::to_lower(text.substr(0, 40));
  const std::string_view start =
      detail::trim(std::string_view{lower}.substr(lower.starts_with("strict") ? 6 : 0));
  const std::string_view word = start.substr(0, start.find_first_of(" \t\n{\"/"));
  const bool is_yaml_key = detail::trim(start.substr(word.size())).starts_with(':');
  return (word == "graph" || word == "digraph") && !is_yaml_key;
}

}  // namespace

bool opens_graph(std::string_view line) {
  for (std::size_t end = 0; !starts_graph(line); line = detail::trim(line.substr(end + 2))) {
    end = line.find("*/");
    if (end == std::string_view::npos) return false;
  }
  return true;
}

bool Token::is(std::string_view expected) const {
  return kind != Kind::quoted && text.size() == expected.size() &&
         detail::to_lower(text) == expected;
}

Tokens::Tokens(std::string_view text) : text_(text) {
  for (skip_blanks(); at_ < text_.size() && !starts_graph(text_.substr(at_)); skip_blanks())
    at_ = std::min(text_.find('\n', at_), text_.size());
}

const Token& Tokens::peek() {
  if (!std::exchange(peeked_, true)) next_ = read();
  return next_;
}

Token Tokens::take() {
  peek();
  peeked_ = false;
  return std::move(next_);
}

bool Tokens::take(std::string_view expected) {
  if (!peek().is(expected)) return false;
  peeked_ = false;
  return true;
}

std::size_t Tokens::line() const {
  return 1 + static_cast<std::size_t>(std::ranges::count(text_.substr(0, at_), '\n'));
}

std::string_view Tokens::rest() {
  skip_blanks();
  return text_.substr(at_);
}

void Tokens::skip_blanks() {
  while ((at_ = std::min(text_.find_first_not_of(" \t\n\f", at_), text_.size())) < text_.size()) {
    const std::string_view two = text_.substr(at_, 2);
    if (two[0] != '#' && two != "//" && two != "/*") return;
    const std::string_view end = two == "/*" ? "*/" : "\n";
    const std::size_t found = text_.find(end, at_ + (two == "/*" ? 2 : 0));
    at_ = found == std::string_view::npos ? text_.size() : found + end.size();
  }
}

Token Tokens::read() {
  using enum Token::Kind;
  if (rest().empty()) return {};
  if (text_[at_] == '<') return {quoted, read_html()};
  if (text_[at_] == '"') {
    std::string text = read_quoted();
    while (rest().starts_with('+')) {
      ++at_;
      if (!rest().starts_with('"'))
        throw InputError("this is not valid DOT: + must join two quoted strings");
      text += read_quoted();
    }
    return {quoted, std::move(text)};
  }
  const std::size_t start = at_++;
  const std::string_view two = text_.substr(start, 2);
  if (two == "--" || two == "->") return {sign, std::string{text_.substr(start, ++at_ - start)}};
  const bool negative = two.size() == 2 && two[0] == '-' &&
                        (std::isdigit(static_cast<unsigned char>(two[1])) != 0 || two[1] == '.');
  if (!is_letter(two[0]) && !negative) return {sign, {two[0]}};
  while (at_ < text_.size() && is_letter(text_[at_])) ++at_;
  return {word, std::string{text_.substr(start, at_ - start)}};
}

std::string Tokens::read_quoted() {
  std::string text;
  for (std::size_t i = at_ + 1; i < text_.size(); ++i) {
    if (text_[i] == '"') {
      at_ = i + 1;
      return text;
    }
    const std::string_view two = text_.substr(i, 2);
    if (two == "\\\"" || two == "\\\\" || two == "\\\n") ++i;
    if (two != "\\\n") text += text_[i];
  }
  throw InputError("a quotation mark is never closed; is the file cut short?");
}

std::string Tokens::read_html() {
  int depth = 0;
  for (std::size_t i = at_; i < text_.size(); ++i) {
    depth += static_cast<int>(text_[i] == '<') - static_cast<int>(text_[i] == '>');
    if (depth > 0) continue;
    const std::size_t start = std::exchange(at_, i + 1) + 1;
    return std::string{text_.substr(start, i - start)};
  }
  throw InputError("a < is never closed; is the file cut short?");
}

}  // namespace tutti::topology::dot

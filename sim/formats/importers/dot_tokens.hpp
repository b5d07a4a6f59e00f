// The tokens of Graphviz's DOT language.
#pragma once

#include <string>
#include <string_view>

namespace tutti::topology::dot {

/// Whether a graph begins on this line, after any comments.
bool opens_graph(std::string_view line);

struct Token {
  enum class Kind : std::uint8_t { end, sign, word, quoted };
  Kind kind = Kind::end;
  std::string text{};

  bool is_name() const { return kind == Kind::word || kind == Kind::quoted; }
  /// A sign, or a keyword in any letter case.
  bool is(std::string_view expected) const;
};

/// Methods throw InputError, and `line` is then the place.
class Tokens {
 public:
  /// What comes before the graph is skipped, as a pasted prompt must be.
  explicit Tokens(std::string_view text);

  const Token& peek();
  Token take();
  /// Takes the next token if it is this sign or keyword.
  bool take(std::string_view expected);

  std::size_t line() const;
  /// What is left after the last token taken and any comments.
  std::string_view rest();

 private:
  void skip_blanks();
  Token read();
  std::string read_quoted();
  std::string read_html();

  std::string_view text_;
  std::size_t at_ = 0;
  bool peeked_ = false;
  Token next_;
};

}  // namespace tutti::topology::dot

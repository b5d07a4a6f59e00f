#include "sim/formats/importers/dot_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <tutti/error.hpp>
#include <unordered_set>
#include <utility>
#include <vector>

#include "algorithms/base/text.hpp"

namespace tutti::topology {
namespace {

constexpr std::size_t max_depth = 32;
constexpr std::size_t max_edges = std::size_t{1} << 20;
constexpr std::size_t max_names = 2 * max_edges;

class Survey {
 public:
  explicit Survey(std::string_view text) : text_(text) {}

  std::string graph() {
    while (at_ < text_.size()) {
      const std::string_view token = next();
      if (token == "{" && !open_.empty() && !after_subgraph_) copy_ += " subgraph ";
      copy(token);
      if (token == "[" || token == "]") in_attributes_ = token == "[";
      if (in_attributes_ || token.empty()) continue;
      if (token == "{") {
        if (open_.size() == max_depth) {
          throw InputError(fmt::format("the nesting is deeper than the limit of {}", max_depth));
        }
        open_.push_back({});
        after_subgraph_ = false;
      } else if (token == "}" && !open_.empty()) {
        const std::size_t size = open_.back().names;
        open_.pop_back();
        if (open_.empty()) return std::move(copy_);
        largest_ = std::max(largest_, size);
        operand(size);
      } else if (!open_.empty()) {
        word(token);
      }
    }
    throw InputError("the graph lacks its closing }; is the file cut short?");
  }

 private:
  struct Group {
    std::size_t names = 0;
    std::size_t last = 0;   // names in the latest operand
    std::size_t tails = 0;  // the same, once an edge has been begun from it
  };

  void copy(std::string_view token) {
    const auto is_ascii = [](char c) { return (c & 0x80) == 0; };
    if (token.starts_with('"') ||
        (!token.starts_with('<') && std::ranges::all_of(token, is_ascii))) {
      copy_ += token.empty() ? " " : token;
      return;
    }
    copy_ += '"';
    for (const char c : token) copy_ += c == '"' || c == '\\' ? '\'' : c;
    copy_ += '"';
  }

  void word(std::string_view token) {
    if (token == "--" || token == "->") {
      open_.back().tails = open_.back().last;
    } else if (token.size() == 8 && detail::to_lower(token) == "subgraph") {
      after_subgraph_ = true;
    } else if (token.size() > 1 || is_letter(token[0])) {
      // A subgraph's name without a body stands for one that came before.
      const std::size_t following = text_.find_first_not_of(" \t\n", at_);
      if (after_subgraph_ && following != std::string_view::npos && text_[following] == '{') return;
      if (names_.insert(token).second && names_.size() > max_names) {
        throw InputError(fmt::format("the graph has more names than the limit of {}", max_names));
      }
      operand(std::exchange(after_subgraph_, false) ? largest_ : 1);
    }
  }

  void operand(std::size_t names) {
    Group& group = open_.back();
    edges_ += std::exchange(group.tails, 0) * names;
    group.last = names;
    group.names += names;
    if (edges_ > max_edges || group.names > 8 * max_edges) {
      throw InputError(fmt::format("the graph has more edges than the limit of {}", max_edges));
    }
  }

  static bool is_letter(char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '.' ||
           (c & 0x80) != 0;
  }

  void skip_past(std::string_view end) {
    at_ = std::min(text_.find(end, at_), text_.size() - end.size()) + end.size();
  }

  // Nothing for a comment.
  std::string_view next() {
    const std::size_t start = at_++;
    const char c = text_[start];
    const std::string_view two = text_.substr(start, 2);
    if (c == '#' || two == "//" || two == "/*") {
      skip_past(two == "/*" ? "*/" : "\n");
      return {};
    }
    if (two == "--" || two == "->") ++at_;
    if (c == '"') {
      while (at_ < text_.size() && text_[at_] != '"') at_ += text_[at_] == '\\' ? 2 : 1;
      ++at_;
    }
    for (int depth = c == '<' ? 1 : 0; depth > 0 && at_ < text_.size(); ++at_) {
      depth += static_cast<int>(text_[at_] == '<') - static_cast<int>(text_[at_] == '>');
    }
    while (is_letter(c) && at_ < text_.size() && is_letter(text_[at_])) ++at_;
    return text_.substr(start, at_ - start);
  }

  std::string_view text_;
  std::string copy_;
  std::size_t at_ = 0;
  std::vector<Group> open_;
  std::unordered_set<std::string_view> names_;
  std::size_t largest_ = 0;
  std::size_t edges_ = 0;
  bool in_attributes_ = false;
  bool after_subgraph_ = false;
};

}  // namespace

std::string prepared_for_boost(std::string_view text) { return Survey{text}.graph(); }

}  // namespace tutti::topology

#include "scenarios/spec/logs/noise.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <set>

#include "algorithms/base/place.hpp"
#include "algorithms/base/text.hpp"

namespace tutti::scenarios {
namespace {

// No row is this long with its prefix, so the rest of a line is a message.
constexpr std::size_t max_row_length = 1000;

bool is_alphanumeric(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || (c & 0x80) != 0;
}

// Takes a run of letters and digits, or else one sign.
std::string_view take_token(std::string_view& text) {
  const auto run = std::ranges::find_if_not(text, is_alphanumeric) - text.begin();
  const std::string_view token = text.substr(0, std::max<std::size_t>(run, 1));
  text = detail::trim(text.substr(token.size()));
  return token;
}

// NCCL starts its messages with `host:pid:thread`, also in the middle of a row. A host's name may
// start with a digit, so the names are collected from the messages that have a line to themselves.
class NcclMessages {
 public:
  std::string_view removed_from(std::string_view line) {
    if (line.find(" NCCL INFO") == std::string_view::npos &&
        line.find(" NCCL WARN") == std::string_view::npos)
      return line;
    line = line.substr(0, line.find(':'));
    const std::size_t blank = line.find_last_of(" \t");
    if (blank == std::string_view::npos) {
      hosts_.emplace(line);
      return {};
    }
    for (std::size_t start = blank + 1; start < line.size(); ++start) {
      if (hosts_.contains(line.substr(start))) return line.substr(0, start);
    }
    return line;
  }

 private:
  std::set<std::string, std::less<>> hosts_;
};

}  // namespace

bool is_whole_number(std::string_view word) {
  return !word.empty() && word.find_first_not_of("0123456789") == std::string_view::npos;
}

std::vector<LogCell> leading_cells(LogWords words) {
  std::vector<LogCell> cells;
  for (const std::string_view word : words) {
    double value = std::nan("");
    const char* end = word.begin() + std::min<std::size_t>(word.size(), 3);
    if (!word.starts_with("N/A")) end = std::from_chars(word.begin(), word.end(), value).ptr;
    const std::string_view rest{end, word.end()};
    // A date, or a number with a decimal comma, is not a number followed by a message.
    if (rest.size() == word.size() || rest.find_first_of(",.:-/") == 0) break;
    if (std::isalpha(static_cast<unsigned char>(word[0])) != 0 && !rest.empty() &&
        !word.starts_with("N/A"))
      break;  // `info` is not infinity
    cells.push_back({value, word.find('.') < word.size() - rest.size()});
    if (!rest.empty() && rest != "*") break;  // rccl-tests marks large errors so
  }
  return cells;
}

bool ends_like_row(LogWords words) {
  if (words.size() < 2) return false;
  const std::vector<LogCell> last = leading_cells(words.last(1));
  return !last.empty() && last[0].has_decimals &&
         std::isdigit(static_cast<unsigned char>(words.back().back())) != 0 &&
         std::isdigit(static_cast<unsigned char>(words[words.size() - 2].back())) != 0;
}

LinePrefix::LinePrefix(std::string_view example) : example_(detail::trim(example)) {}

std::string LinePrefix::removed_from(std::string_view line) const {
  std::string_view rest = line = detail::trim(line);
  for (std::string_view pattern = example_; !pattern.empty();) {
    if (rest.empty()) return std::string{line};
    const std::string_view wanted = take_token(pattern);
    const std::string_view token = take_token(rest);
    const bool alike = is_alphanumeric(wanted[0]) && is_alphanumeric(token[0]) &&
                       is_whole_number(wanted) == is_whole_number(token);
    if (!alike && wanted != token) return std::string{line};
  }
  // Open MPI tags each piece of a line that a program flushes.
  constexpr std::string_view tag_end = "<stdout>:";
  std::string text{rest};
  for (std::size_t at = 0; (at = text.find(tag_end)) != std::string::npos;) {
    const std::size_t length = std::clamp(example_.size(), tag_end.size(), at + tag_end.size());
    text.erase(at + tag_end.size() - length, length);
  }
  return text;
}

std::string without_escapes(std::string_view line) {
  std::string plain;
  for (std::size_t start = line.find('\x1b'); start != std::string_view::npos;
       start = line.find('\x1b')) {
    plain += line.substr(0, start);
    const std::size_t letter = line.find_first_not_of("[(?0123456789;", start + 1);
    line.remove_prefix(std::min(letter, line.size() - 1) + 1);
  }
  return plain.append(line);
}

void read_tables(const topology::Source& source, std::span<TableReader* const> readers) {
  TableReader* current = readers.front();
  LinePrefix prefix;
  NcclMessages messages;
  const auto is_heading = [&](std::string_view line) {
    // A prefix may hold a `#` of its own.
    int tries = 2;
    for (std::size_t mark = line.find('#'); mark != std::string_view::npos && tries-- > 0;
         mark = line.find('#', mark + 1)) {
      const std::vector<std::string_view> words = topology::words_of(line.substr(mark + 1));
      for (TableReader* reader : readers) {
        if (words.empty() || !reader->read_heading(words)) continue;
        current = reader;
        prefix = LinePrefix{line.substr(0, mark)};
        return true;
      }
    }
    return false;
  };
  source.for_each_numbered_line([&](std::string_view written, std::size_t number) {
    const std::string line = without_escapes(written.substr(0, max_row_length));
    if (is_heading(line)) return true;
    const std::string body = prefix.removed_from(line);
    const std::vector<std::string_view> words = topology::words_of(messages.removed_from(body));
    if (!words.empty() && !words[0].starts_with('#'))
      current->read_line(words, detail::file_line(source.path.string(), number));
    return true;
  });
  for (TableReader* reader : readers) reader->finish();
}

}  // namespace tutti::scenarios

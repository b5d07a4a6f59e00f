#include "sim/formats/importers/source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "algorithms/base/files.hpp"
#include "algorithms/base/place.hpp"
#include "algorithms/base/text.hpp"

namespace tutti::topology {

void Source::fail(std::size_t line, std::string_view message) const {
  detail::fail_at(detail::file_line(path.string(), line), message);
}

void Source::for_each_numbered_line(
    const std::function<bool(std::string_view, std::size_t)>& read) const {
  std::size_t number = 1;
  detail::at_place([&] { return detail::file_line(path.string(), number); },
                   [&] {
                     for (std::size_t start = 0; start < text.size(); ++number) {
                       const std::size_t end = std::min(text.find('\n', start), text.size());
                       const std::string_view line = detail::trim(text.substr(start, end - start));
                       if (!line.empty() && !read(line, number)) return;
                       start = end + 1;
                     }
                   });
}

void Source::for_each_line(const std::function<bool(std::string_view)>& read) const {
  for_each_numbered_line([&](std::string_view line, std::size_t /*number*/) { return read(line); });
}

std::string read_description(const std::filesystem::path& path) {
  std::error_code ignored;
  if (!std::filesystem::is_other(path, ignored)) return detail::read_text_file(path);
  static std::mutex mutex;
  static std::map<std::filesystem::path, std::string> drained;
  const std::scoped_lock lock{mutex};
  if (drained.contains(path)) {
    detail::InputDigest::add(drained.at(path));
  } else {
    drained.emplace(path, detail::read_text_file(path));
  }
  return drained.at(path);
}

bool is_shell_prompt(std::string_view line) {
  const std::size_t sign = line.find_first_of("$#%>");
  if (sign == std::string_view::npos || (sign + 1 < line.size() && line[sign + 1] != ' '))
    return false;
  if (sign == 0) return line[0] != '#';
  const std::string_view user = line.substr(0, sign);
  if (user.find('=') != std::string_view::npos) return false;
  // After a bare name, `#` starts a comment.
  if (line[sign] != '#') return true;
  return user.find('@') != std::string_view::npos && user.back() != ' ';
}

std::string_view first_word(std::string_view line) {
  return line.substr(0, line.find_first_of(" \t"));
}

std::string tightened(std::string_view line, std::string_view signs) {
  std::string tight;
  bool after_sign = false;
  for (const char c : line) {
    if (after_sign && (c == ' ' || c == '\t')) continue;
    after_sign = signs.find(c) != std::string_view::npos;
    if (after_sign) tight.erase(tight.find_last_not_of(" \t") + 1);
    tight += c;
  }
  return tight;
}

std::vector<std::string_view> words_of(std::string_view line) {
  constexpr std::size_t max_words = 1000;
  std::vector<std::string_view> words;
  while (!(line = detail::trim(line)).empty()) {
    if (words.size() == max_words) {
      throw InputError(fmt::format("the line has more words than the limit of {}", max_words));
    }
    words.push_back(first_word(line));
    line.remove_prefix(words.back().size());
  }
  return words;
}

}  // namespace tutti::topology

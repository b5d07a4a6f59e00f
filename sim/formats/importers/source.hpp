// The text of a file that another tool wrote, and helpers for reading its lines.
#pragma once

#include <functional>

#include "algorithms/base/yaml/node.hpp"

namespace tutti::topology {

/// A file's text, as detail::read_text_file gives it.
struct Source {
  std::string_view text;
  std::filesystem::path path;  ///< for errors
  yaml::Node keys{};           ///< of the cluster

  /// Throws `path:line: message`; line 0 is the file as a whole.
  [[noreturn]] void fail(std::size_t line, std::string_view message) const;

  /// Calls `read(line)` for each trimmed line that is not blank, and puts its place before an
  /// InputError. `read` gives false to stop.
  void for_each_line(const std::function<bool(std::string_view)>& read) const;
  /// The same, with the line's number.
  void for_each_numbered_line(const std::function<bool(std::string_view, std::size_t)>& read) const;
};

/// As detail::read_text_file, but a pipe, as in `<(ibnetdiscover)`, can be read more than once.
std::string read_description(const std::filesystem::path& path);

/// Whether a line was pasted with the dump: `$ cat hosts`, `[root@head ~]# ibnetdiscover`.
bool is_shell_prompt(std::string_view line);
/// Up to the first blank.
std::string_view first_word(std::string_view line);
/// A line with no blanks round these signs: `slots = 4` becomes `slots=4`.
std::string tightened(std::string_view line, std::string_view signs);
/// The words between blanks.
std::vector<std::string_view> words_of(std::string_view line);

}  // namespace tutti::topology

#include "algorithms/support/files.hpp"

#include <fmt/core.h>
#include <iconv.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <memory>
#include <system_error>
#include <tutti/error.hpp>
#include <tutti/units.hpp>

namespace tutti::detail {
namespace {

namespace fs = std::filesystem;
using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

std::string last_error() { return std::generic_category().message(errno); }

std::string read_bytes(const fs::path& path, std::size_t limit) {
  const File file{std::fopen(path.c_str(), "rbe"), std::fclose};
  std::string bytes;
  std::array<char, 65536> block{};
  while (file && std::feof(file.get()) == 0 && std::ferror(file.get()) == 0) {
    bytes.append(block.data(), std::fread(block.data(), 1, block.size(), file.get()));
    if (bytes.size() > limit) {
      throw InputError(fmt::format("{}: the file is larger than the limit of {}", path.string(),
                                   to_string(Bytes{limit})));
    }
  }
  if (!file || std::ferror(file.get()) != 0) {
    throw InputError(fmt::format("{}: cannot read it: {}", path.string(), last_error()));
  }
  return bytes;
}

std::string to_utf8(const fs::path& path, std::string bytes) {
  const bool wide = bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff");
  const std::unique_ptr<void, int (*)(iconv_t)> converter{
      iconv_open("UTF-8", wide ? "UTF-16" : "UTF-8"), iconv_close};
  std::string text(wide ? bytes.size() * 3 / 2 : bytes.size(), '\0');
  char* in = bytes.data();
  char* out = text.data();
  std::size_t in_left = bytes.size();
  std::size_t out_left = text.size();
  iconv(converter.get(), &in, &in_left, &out, &out_left);
  text.resize(text.size() - out_left);
  if (in_left != 0 || text.find('\0') != std::string::npos) {
    const std::string_view good = std::string_view{text}.substr(0, text.find('\0'));
    throw InputError(fmt::format("{}:{}: this is not UTF-8 or UTF-16 text; save the file as UTF-8",
                                 path.string(), std::ranges::count(good, '\n') + 1));
  }
  return text;
}

bool write_all(const fs::path& path, std::string_view content) {
  File file{std::fopen(path.c_str(), "wbe"), std::fclose};
  return file && std::fwrite(content.data(), 1, content.size(), file.get()) == content.size() &&
         std::fclose(file.release()) == 0;
}

}  // namespace

std::string read_text_file(const fs::path& path, std::size_t limit) {
  std::string text = to_utf8(path, read_bytes(path, limit));
  std::size_t kept = 0;
  for (std::size_t i = text.starts_with("\xef\xbb\xbf") ? 3 : 0; i < text.size(); ++i) {
    if (text[i] != '\r') {
      text[kept++] = text[i];
    } else if (text[i + 1] != '\n') {
      text[kept++] = '\n';
    }
  }
  text.resize(kept);
  return text;
}

void write_file(const fs::path& path, std::string_view content) {
  std::error_code ignored;
  // A device or a pipe cannot be replaced, and a link should stay a link.
  const bool direct = fs::is_other(path, ignored);
  const fs::path target = !direct && fs::exists(path, ignored) ? fs::canonical(path) : path;
  const fs::path draft =
      direct ? target : fs::path{fmt::format("{}.{}.part", target.string(), getpid())};
  if (write_all(draft, content) && (direct || std::rename(draft.c_str(), target.c_str()) == 0))
    return;
  const std::string cause = last_error();
  if (!direct) fs::remove(draft, ignored);
  throw Error(fmt::format("{}: cannot write it: {}", path.string(), cause));
}

void check_writable(const fs::path& path) {
  std::error_code ignored;
  if (fs::is_other(path, ignored)) return;
  const fs::path folder = path.has_parent_path() ? path.parent_path() : ".";
  if (fs::is_directory(path, ignored))
    errno = EISDIR;
  else if (access(folder.c_str(), W_OK) == 0)
    return;
  throw InputError(fmt::format("{}: cannot write it: {}", path.string(), last_error()));
}

}  // namespace tutti::detail

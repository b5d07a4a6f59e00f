#include "algorithms/base/files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <iconv.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <memory>
#include <system_error>
#include <tutti/error.hpp>
#include <tutti/units.hpp>
#include <utility>
#include <vector>

#include "algorithms/base/text.hpp"

namespace tutti::detail {
namespace {

namespace fs = std::filesystem;
using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

thread_local InputDigest* input_digest = nullptr;
thread_local int input_guards = 0;
thread_local std::vector<fs::path> guarded_inputs;

std::string last_error() { return std::generic_category().message(errno); }

fs::path folder_of(const fs::path& path) {
  return path.has_parent_path() ? path.parent_path() : ".";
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

// Invisible characters that editors and web pages insert, and their replacements. Files that were
// joined with `cat` have byte-order marks in the middle.
constexpr auto plain_forms =
    std::to_array<std::pair<std::string_view, std::string_view>>({{"\r\n", "\n"},
                                                                  {"\r", "\n"},
                                                                  {"\ufeff", ""},
                                                                  {"\u00a0", " "},
                                                                  {"\u2007", " "},
                                                                  {"\u202f", " "}});

std::string in_plain_form(std::string text) {
  std::size_t kept = 0;
  for (std::string_view rest = text; !rest.empty();) {
    const auto* form = plain_forms.end();
    if (rest[0] == '\r' || (rest[0] & 0x80) != 0) {
      form = std::ranges::find_if(plain_forms,
                                  [&](const auto& pair) { return rest.starts_with(pair.first); });
    }
    if (form == plain_forms.end()) {
      text[kept++] = rest[0];
      rest.remove_prefix(1);
    } else {
      kept += form->second.copy(&text[kept], form->second.size());
      rest.remove_prefix(form->first.size());
    }
  }
  text.resize(kept);
  return text;
}

// Delays this thread's signals until the end of its scope.
class SignalDelay {
 public:
  SignalDelay() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before_);
  }
  SignalDelay(const SignalDelay&) = delete;
  SignalDelay& operator=(const SignalDelay&) = delete;
  ~SignalDelay() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

bool write_all(const File& file, std::string_view content) {
  return file && std::fwrite(content.data(), 1, content.size(), file.get()) == content.size() &&
         std::fflush(file.get()) == 0;
}

// The new file has no name until it is complete, so even SIGKILL leaves nothing behind. Where the
// file system cannot do that, as NFS cannot, signals wait until the draft has been renamed.
bool replace_file(const fs::path& target, std::string_view content) {
  const SignalDelay delay;
  const std::string draft = fmt::format("{}.{}.part", target.string(), getpid());
  unlink(draft.c_str());
  const int unnamed = open(folder_of(target).c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
  File file{unnamed >= 0 ? fdopen(unnamed, "wb") : std::fopen(draft.c_str(), "wbe"), std::fclose};
  if (struct stat old{}; file && stat(target.c_str(), &old) == 0)
    fchmod(fileno(file.get()), old.st_mode & ACCESSPERMS);
  const bool replaced =
      write_all(file, content) &&
      (unnamed < 0 || linkat(AT_FDCWD, fmt::format("/proc/self/fd/{}", unnamed).c_str(), AT_FDCWD,
                             draft.c_str(), AT_SYMLINK_FOLLOW) == 0) &&
      std::fclose(file.release()) == 0 && std::rename(draft.c_str(), target.c_str()) == 0;
  const int cause = errno;
  if (!replaced) unlink(draft.c_str());
  errno = cause;
  return replaced;
}

}  // namespace

std::string read_bytes(const fs::path& path, std::size_t limit) {
  const auto check_size = [&](std::uintmax_t size) {
    if (size <= limit) return;
    throw InputError(fmt::format("{}: the file is larger than the limit of {}", path.string(),
                                 to_string(Bytes{limit})));
  };
  std::error_code no_size;  // a pipe has none
  if (const std::uintmax_t size = fs::file_size(path, no_size); !no_size) check_size(size);
  const File file{std::fopen(path.c_str(), "rbe"), std::fclose};
  std::string bytes;
  std::array<char, 65536> block{};
  while (file && std::feof(file.get()) == 0 && std::ferror(file.get()) == 0) {
    const std::size_t length = std::fread(block.data(), 1, block.size(), file.get());
    check_size(bytes.size() + length);
    bytes.append(block.data(), length);
  }
  if (!file || std::ferror(file.get()) != 0) {
    throw InputError(fmt::format("{}: cannot read it: {}", path.string(), last_error()));
  }
  return bytes;
}

InputDigest::InputDigest() : outer_(std::exchange(input_digest, this)) {}
InputDigest::~InputDigest() { input_digest = outer_; }

void InputDigest::add(std::string_view text) {
  for (InputDigest* each = input_digest; each != nullptr; each = each->outer_)
    each->value_ = stable_hash(fmt::format("{} {}", each->value_, stable_hash(text)));
}

InputGuard::InputGuard() { ++input_guards; }

InputGuard::~InputGuard() {
  if (--input_guards == 0) guarded_inputs.clear();
}

std::string read_text_file(const fs::path& path, std::size_t limit) {
  guard_input(path);
  std::string text = in_plain_form(to_utf8(path, read_bytes(path, limit)));
  InputDigest::add(text);
  return text;
}

void write_file(const fs::path& path, std::string_view content) {
  std::error_code ignored;
  // A device or a pipe cannot be replaced, and a link should stay a link.
  const bool written =
      fs::is_other(path, ignored)
          ? write_all({std::fopen(path.c_str(), "wbe"), std::fclose}, content)
          : replace_file(fs::exists(path, ignored) ? fs::canonical(path) : path, content);
  if (!written) throw Error(fmt::format("{}: cannot write it: {}", path.string(), last_error()));
}

void guard_input(const fs::path& path) {
  if (input_guards > 0) guarded_inputs.push_back(path);
}

void check_writable(const fs::path& path) {
  std::error_code ignored;
  if (fs::is_other(path, ignored)) return;
  const auto is_this = [&](const fs::path& input) { return fs::equivalent(input, path, ignored); };
  if (std::ranges::any_of(guarded_inputs, is_this))
    throw InputError(fmt::format("{}: the file is an input of this command; write to another file",
                                 path.string()));
  if (fs::is_directory(path, ignored))
    errno = EISDIR;
  else if (access(folder_of(path).c_str(), W_OK) == 0)
    return;
  throw InputError(fmt::format("{}: cannot write it: {}", path.string(), last_error()));
}

}  // namespace tutti::detail

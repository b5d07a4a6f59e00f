// An entry is a file named after its key, with two lines before the result:
//
//   tutti-cache 1
//   the digest of the key and the result together
//
// Files are replaced whole, so processes need no locks. A damaged entry counts as absent.
// Nothing is evicted: users may delete any entry at any time.
#include <fmt/core.h>

#include <atomic>
#include <tutti/study.hpp>

#include "algorithms/base/files.hpp"
#include "scenarios/cache/digest.hpp"

namespace tutti {
namespace {

constexpr std::size_t max_entry_size = std::size_t{1} << 30;

std::string heading_of_entry(const std::string& key, std::string_view result) {
  return fmt::format("tutti-cache 1\n{}\n",
                     scenarios::strong_digest(key + scenarios::strong_digest(result)));
}

void make_cache_folder(const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (!error) return;
  throw InputError(
      fmt::format("{}: cannot make this folder: {}", folder.string(), error.message()));
}

}  // namespace

struct ResultCache::State {
  // Subfolders keep a million entries quick to find on any file system.
  std::filesystem::path path_of(const std::string& key) const {
    return folder / key.substr(0, 2) / key;
  }

  std::filesystem::path folder;
  std::atomic<std::size_t> reused = 0;
  std::atomic<std::size_t> stored = 0;
};

ResultCache::ResultCache(const std::filesystem::path& folder) : state_(std::make_shared<State>()) {
  make_cache_folder(folder);
  detail::check_writable(folder / "entry");
  state_->folder = std::filesystem::absolute(folder);
}

std::size_t ResultCache::reused() const { return state_->reused; }
std::size_t ResultCache::stored() const { return state_->stored; }

std::optional<std::string> ResultCache::find(const std::string& key) const {
  const std::filesystem::path path = state_->path_of(key);
  std::error_code absent;
  if (!is_regular_file(path, absent)) return std::nullopt;
  std::string entry;
  try {
    entry = detail::read_bytes(path, max_entry_size);
  } catch (const InputError&) {
    return std::nullopt;
  }
  static const std::size_t heading_size = heading_of_entry("", "").size();
  std::string result = entry.substr(std::min(heading_size, entry.size()));
  if (!entry.starts_with(heading_of_entry(key, result))) return std::nullopt;
  ++state_->reused;
  return result;
}

void ResultCache::store(const std::string& key, const std::string& result) const {
  const std::string entry = heading_of_entry(key, result) + result;
  if (entry.size() > max_entry_size) return;
  const std::filesystem::path path = state_->path_of(key);
  // If these fail, so does the write, with the cause. A link in a shared folder must not be
  // followed.
  std::error_code failure;
  create_directories(path.parent_path(), failure);
  if (const auto status = symlink_status(path, failure); exists(status) && !is_regular_file(status))
    remove(path, failure);
  detail::write_file(path, entry);
  ++state_->stored;
}

}  // namespace tutti

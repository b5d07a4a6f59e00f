#pragma once

#include <filesystem>
#include <string_view>

namespace tutti::test {

std::filesystem::path source_dir();
/// A built program: `program("tutti")`.
std::filesystem::path program(std::string_view name);
std::filesystem::path library_dir();
/// Other people's cluster files beside the checkout. Tests skip when the folder is missing.
std::filesystem::path samples_dir();

/// A new folder that is removed with this object.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::filesystem::path& path() const { return path_; }
  /// Writes a file in it, and gives its path.
  std::string write(std::string_view name, std::string_view content) const;

 private:
  std::filesystem::path path_;
};

}  // namespace tutti::test

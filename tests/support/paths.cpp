#include "tests/support/paths.hpp"

#include <cstdlib>
#include <tutti/error.hpp>

#include "algorithms/base/files.hpp"

namespace tutti::test {

namespace fs = std::filesystem;

fs::path source_dir() { return TUTTI_SOURCE_DIR; }
fs::path program(std::string_view name) { return fs::path{TUTTI_BINARY_DIR} / "bin" / name; }
fs::path library_dir() { return fs::path{TUTTI_BINARY_DIR} / "lib"; }
fs::path samples_dir() { return source_dir().parent_path() / "shared" / "clusters"; }

TemporaryFolder::TemporaryFolder() {
  std::string name = fs::temp_directory_path() / "tutti-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw Error("cannot make a folder like " + name);
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string TemporaryFolder::write(std::string_view name, std::string_view content) const {
  detail::write_file(path_ / name, content);
  return path_ / name;
}

}  // namespace tutti::test

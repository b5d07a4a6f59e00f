// Loading a file again in one process, as a notebook does.
#include <gmock/gmock.h>

#include "algorithms/base/workers.hpp"
#include "scenarios/spec/plugins.hpp"
#include "tests/scenarios/command.hpp"
#include "tests/support/errors.hpp"

namespace tutti::test {
namespace {

// Loads `file` twice, calls `change`, and returns the error of a third attempt. It runs in a
// process of its own, because it adds to the registry.
std::string error_after(const std::string& key, const std::string& file,
                        const std::function<void()>& change) {
  return detail::run_in_worker([&] {
    const auto load = [&] {
      scenarios::Flags flags;
      scenarios::declare_plugins(flags);
      flags.read_keys(yaml::parse(key + ": '" + file + "'", "test"));
    };
    load();
    load();
    change();
    return error_of(load);
  });
}

TEST(ChangedFiles, AreNotTakenForTheScheduleThatWasLoaded) {
  const TemporaryFolder folder;
  const auto write = [&](const std::string& chunks) {
    return folder.write(
        "mine.xml", R"(<algo coll="allreduce" ngpus="1" inplace="1" nchunksperloop=")" + chunks +
                        R"("><gpu id="0" s_chunks="0"/></algo>)");
  };
  EXPECT_THAT(error_after("schedule", write("1"), [&] { write("2"); }),
              testing::HasSubstr("mine.xml: the file has changed"));
}

TEST(ChangedFiles, AreNotTakenForThePluginThatWasLoaded) {
  const TemporaryFolder folder;
  const std::filesystem::path file = folder.path() / "libmine.so";
  copy_file(library_dir() / "libtwo-shot.so", file);
  const auto rebuild = [&] {
    remove(file);
    copy_file(library_dir() / "libtwo-shot-draft.so", file);
  };
  EXPECT_THAT(error_after("plugin", file, rebuild),
              testing::HasSubstr("libmine.so: the file has changed"));
}

}  // namespace
}  // namespace tutti::test

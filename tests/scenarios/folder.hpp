#pragma once

#include "algorithms/base/files.hpp"
#include "tests/scenarios/command.hpp"
#include "tests/support/sanitized.hpp"

namespace tutti::test {

/// Tests whose commands work in a folder of their own.
class InFolder : public testing::Test {
 protected:
  std::string here(const std::string& command) const {
    return "cd " + folder.path().string() + " && " + command;
  }
  std::string read(const std::string& name) const {
    return detail::read_text_file(folder.path() / name);
  }
  static std::string sample(const std::string& name) {
    return source_dir() / "tests/formats" / name;
  }

  static bool can_emulate() {
    return !sanitized &&
           shell("tutti launch --emulate --cluster switch:hosts=2,bandwidth=10Mbps -- true")
                   .status == 0;
  }

  TemporaryFolder folder;
};

}  // namespace tutti::test

#pragma once

#include <string>
#include <string_view>

namespace tutti::test {

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;
};

/// Runs a bash command line with the built programs first on the PATH. A command that is still
/// running after `seconds` is ended, and its status is 124.
Outcome shell(std::string_view command, int seconds = 300);

}  // namespace tutti::test

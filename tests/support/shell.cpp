#include "tests/support/shell.hpp"

#include <fmt/core.h>
#include <sys/wait.h>

#include <cstdlib>

#include "algorithms/base/files.hpp"
#include "tests/support/paths.hpp"

namespace tutti::test {

Outcome shell(std::string_view command, int seconds) {
  const TemporaryFolder folder;
  const std::string script = folder.write("script", command);
  const std::string line = fmt::format(
      "PATH='{0}':\"$PATH\" timeout -k 5 {1} bash '{2}' </dev/null >'{2}.out' 2>'{2}.err'",
      program("").string(), seconds, script);
  const int status = std::system(line.c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
          detail::read_text_file(script + ".out"), detail::read_text_file(script + ".err")};
}

}  // namespace tutti::test

#include "tests/support/shell.hpp"

#include <fmt/core.h>
#include <sys/wait.h>

#include <cstdint>
#include <cstdlib>

#include "algorithms/base/files.hpp"
#include "tests/support/paths.hpp"

namespace tutti::test {

namespace {

// Not read as text: Open MPI 5 ends its messages with a null byte.
std::string bytes_of(const std::string& path) { return detail::read_bytes(path, SIZE_MAX); }

// Keeps Open MPI 4's daemon on loopback. Version 5 refuses that, and needs no network for one host.
constexpr std::string_view preamble =
    "if type orted &>/dev/null; then export OMPI_MCA_oob_tcp_if_include=lo; fi; ";

}  // namespace

Outcome shell(std::string_view command, int seconds) {
  const TemporaryFolder folder;
  const std::string script = folder.write("script", fmt::format("{}{}", preamble, command));
  const std::string line = fmt::format(
      "PATH='{0}':\"$PATH\" timeout -k 5 {1} bash '{2}' </dev/null >'{2}.out' 2>'{2}.err'",
      program("").string(), seconds, script);
  const int status = std::system(line.c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
          bytes_of(script + ".out"), bytes_of(script + ".err")};
}

}  // namespace tutti::test

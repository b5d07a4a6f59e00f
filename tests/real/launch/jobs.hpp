// What the tests of launchers share.
#pragma once

#include <gmock/gmock.h>

#include <algorithm>
#include <sstream>

#include "tests/support/paths.hpp"
#include "tests/support/shell.hpp"

namespace tutti::test {

/// Runs a script in an empty folder. `await COMMAND` there repeats it until it succeeds, and
/// `has N TEXT FILE` and `gone PID...` are for that.
inline Outcome in_folder(const std::string& script) {
  const TemporaryFolder folder;
  return shell("cd '" + folder.path().string() + R"sh('
    await() { for _ in $(seq 2400); do "$@" && return; sleep 0.05; done; echo "never: $*"; return 1; }
    has() { [[ -f $3 && $(grep -c "$2" "$3") -ge $1 ]]; }
    gone() { local p; for p; do [[ $(ps -o stat= -p "$p") =~ ^(Z.*)?$ ]] || return 1; done; }
    )sh" + script);
}

/// Ranks print in any order.
inline std::vector<std::string> sorted_lines(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream{text};
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  std::ranges::sort(lines);
  return lines;
}

inline std::ostream& operator<<(std::ostream& stream, const Outcome& outcome) {
  return stream << "status " << outcome.status << "\nout: " << outcome.out
                << "\nerr: " << outcome.err;
}

MATCHER_P(Prints, text, "succeeds and prints " + std::string{text}) {
  return arg.status == 0 && arg.out.find(text) != std::string::npos;
}

MATCHER_P2(FailsWith, status, text,
           "exits with " + std::to_string(status) + " and says " + std::string{text}) {
  return arg.status == status && arg.err.find(text) != std::string::npos;
}

}  // namespace tutti::test

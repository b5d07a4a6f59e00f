#include "scenarios/cli/support/output.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <system_error>

#include "algorithms/base/text.hpp"
#include "scenarios/cli/support/terminal.hpp"

namespace tutti::scenarios {

void declare_format(Flags& flags, Format& format) {
  flags.single("--format", "FORMAT", "table (default), json, csv or markdown",
               [&format](const std::string& text) { format = parse_format(text); });
}

void print(std::string_view text) {
  // Only for this write: programs that tutti starts would inherit an ignored signal.
  const auto before = std::signal(SIGPIPE, SIG_IGN);
  const bool written = (text.empty() || std::fwrite(text.data(), text.size(), 1, stdout) == 1) &&
                       std::fflush(stdout) == 0;
  const int cause = errno;
  std::signal(SIGPIPE, before);
  if (written) return;
  throw Error("cannot write to standard output: " + std::generic_category().message(cause));
}

void print(const Results& results, Format format) {
  const std::string text = render(results, format);
  print(format == Format::table ? for_terminal(STDOUT_FILENO, text) : text);
}

void warn(std::string_view message) {
  std::fputs(for_terminal(STDERR_FILENO, printable(fmt::format("tutti: {}\n", message))).c_str(),
             stderr);
}

void report_cache(const StudyOptions& options) {
  if (!options.cache) return;
  warn(fmt::format("cache: reused {} and stored {}",
                   detail::counted(options.cache->reused(), "result"),
                   detail::with_commas(options.cache->stored())));
}

}  // namespace tutti::scenarios

#include "scenarios/output/progress.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>

#include "scenarios/output/results.hpp"
#include "scenarios/output/words.hpp"

namespace tutti::scenarios {

using namespace std::chrono_literals;

Progress::Progress(std::string_view title, std::string_view piece)
    : title_(title), piece_(piece), on_terminal_(isatty(STDERR_FILENO) != 0) {}

Progress::~Progress() {
  if (on_terminal_ && shown_ != start_) std::fputs("\r\033[K", stderr);
}

void Progress::show(std::size_t finished, std::size_t pieces, double share) {
  if (Clock::now() - shown_ < (on_terminal_ ? 100ms : 5s)) return;
  shown_ = Clock::now();
  const std::string state = fmt::format("{} of {}, {} s", to_text(finished),
                                        counted(pieces, piece_), (shown_ - start_) / 1s);
  if (!on_terminal_) return warn(fmt::format("{}: {}", title_, state));
  constexpr int cells = 24;
  std::string bar;
  for (int cell = 0; cell < cells; ++cell) bar += cell + 0.5 < cells * share ? "█" : "░";
  std::fputs(fmt::format("\r{} {} {}\033[K", title_, bar, state).c_str(), stderr);
}

}  // namespace tutti::scenarios

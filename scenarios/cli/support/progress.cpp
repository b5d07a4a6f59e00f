#include "scenarios/cli/support/progress.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <utility>

#include "algorithms/base/text.hpp"
#include "scenarios/cli/support/output.hpp"

namespace tutti::scenarios {

using namespace std::chrono_literals;

ProgressBar::ProgressBar(std::string_view piece)
    : piece_(piece), on_terminal_(isatty(STDERR_FILENO) != 0) {}

void ProgressBar::clear() {
  if (std::exchange(drawn_, false)) std::fputs("\r\033[K", stderr);
}

void ProgressBar::show(const StudyProgress& progress) {
  if (progress.finished == progress.total) return clear();
  if (Clock::now() - shown_ < (on_terminal_ ? 100ms : 5s)) return;
  shown_ = Clock::now();
  const std::string state =
      fmt::format("{} of {}, {} s", detail::with_commas(progress.finished),
                  detail::counted(progress.total, piece_), (shown_ - start_) / 1s);
  if (!on_terminal_) return warn(fmt::format("{}: {}", progress.task, state));
  constexpr int cells = 24;
  std::string bar;
  for (int cell = 0; cell < cells; ++cell) bar += cell + 0.5 < cells * progress.share ? "█" : "░";
  std::fputs(fmt::format("\r{} {} {}\033[K", progress.task, bar, state).c_str(), stderr);
  drawn_ = true;
}

}  // namespace tutti::scenarios

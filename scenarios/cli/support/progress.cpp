#include "scenarios/cli/support/progress.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cmath>
#include <cstdio>
#include <utility>

#include "algorithms/base/text.hpp"
#include "scenarios/cli/support/output.hpp"
#include "scenarios/cli/support/terminal.hpp"

namespace tutti::scenarios {

using namespace std::chrono_literals;

namespace {

bool simulation_failed = false;

}  // namespace

bool any_simulation_failed() { return simulation_failed; }

ProgressBar::ProgressBar()
    : on_terminal_(isatty(STDERR_FILENO) != 0), next_due_(start_ + (on_terminal_ ? 100ms : 2s)) {}

void ProgressBar::clear() {
  if (std::exchange(drawn_, false)) std::fputs("\r\033[K", stderr);
}

// Extrapolates the recent pace, because the share grows more slowly once a study finds more work
// than it expected.
std::string ProgressBar::time_left() const {
  const Moment now = recent_.back();
  if (now.share <= 0) return "estimating";
  const Moment then = now.share > recent_.front().share ? recent_.front() : Moment{};
  const double left =
      std::max(1.0, (1 - now.share) * (now.elapsed - then.elapsed) / (now.share - then.share));
  if (left < 100) return fmt::format("about {:.0f} s left", left);
  if (left < 6000) return fmt::format("about {:.0f} min left", left / 60);
  return fmt::format("about {:.0f} h left", left / 3600);
}

void ProgressBar::show(const StudyProgress& progress) {
  if (progress.failed > 0) simulation_failed = true;
  const Clock::time_point now = Clock::now();
  if (progress.share > 1 - 1e-9) return clear();
  if (now < next_due_) return;
  next_due_ = now + (on_terminal_ ? 100ms : 5s);
  const double elapsed = std::chrono::duration<double>(now - start_).count();
  recent_.push_back({elapsed, progress.share});
  while (recent_[1].elapsed < elapsed - std::max(1.0, elapsed / 10)) recent_.pop_front();
  std::string state =
      fmt::format("{:.0f}%, {:.0f} s, {}", std::floor(100 * progress.share), elapsed, time_left());
  if (progress.total > 1) {
    state += fmt::format(" ({} of {})", detail::with_commas(progress.finished),
                         detail::counted(progress.total, progress.piece));
  }
  if (!on_terminal_) return warn(fmt::format("{}: {}", progress.task, state));
  constexpr int cells = 24;
  std::string bar;
  for (int cell = 0; cell < cells; ++cell) bar += cell + 0.5 < cells * progress.share ? "█" : "░";
  std::fputs(fmt::format("\r{} {} {}\033[K", progress.task, for_terminal(STDERR_FILENO, bar), state)
                 .c_str(),
             stderr);
  drawn_ = true;
}

}  // namespace tutti::scenarios

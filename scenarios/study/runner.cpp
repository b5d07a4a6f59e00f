#include "scenarios/study/runner.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <numeric>
#include <tutti/error.hpp>

#include "algorithms/selection/tuning.hpp"
#include "scenarios/options/options.hpp"
#include "scenarios/output/words.hpp"
#include "sim/workers.hpp"

namespace tutti::scenarios {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// A bar that is redrawn on a terminal; elsewhere, a line now and then.
class Progress {
 public:
  Progress(std::string_view title, const std::vector<double>& weights)
      : title_(title),
        weights_(weights),
        whole_(std::accumulate(weights.begin(), weights.end(), 0.0)) {}
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() {
    if (on_terminal_ && shown_ != start_) std::fputs("\r\033[K", stderr);
  }

  void finish(std::size_t piece) {
    ++finished_;
    part_ += weights_[piece];
  }

  void show() {
    if (Clock::now() - shown_ < (on_terminal_ ? 100ms : 5s)) return;
    shown_ = Clock::now();
    const std::string state =
        fmt::format("{} of {}, {} s", to_text(finished_), counted(weights_.size(), "simulation"),
                    (shown_ - start_) / 1s);
    if (!on_terminal_) return warn(fmt::format("{}: {}", title_, state));
    constexpr int cells = 24;
    std::string bar;
    for (int cell = 0; cell < cells; ++cell) bar += cell + 0.5 < cells * part_ / whole_ ? "█" : "░";
    std::fputs(fmt::format("\r{} {} {}\033[K", title_, bar, state).c_str(), stderr);
  }

 private:
  std::string_view title_;
  const std::vector<double>& weights_;
  double whole_;
  double part_ = 0;
  std::size_t finished_ = 0;
  bool on_terminal_ = isatty(STDERR_FILENO) != 0;
  Clock::time_point start_ = Clock::now();
  Clock::time_point shown_ = start_;
};

}  // namespace

void Runner::declare(Flags& flags) {
  declare_jobs(flags, jobs);
  flags.number("--max-messages",
               fmt::format("skip cases that simulate more messages (default: {})", max_messages),
               max_messages, 1, std::numeric_limits<std::int64_t>::max());
}

void Runner::declare_tuning(Flags& flags) {
  flags.add("--tuning", "FILE", "a tuning file for auto to follow (default: TUTTI_TUNING)",
            [this](const std::string& path) { tuning = selection::Tuning::load(path); });
}

void Runner::run(std::string_view title, const std::vector<double>& weights,
                 const std::function<std::string(std::size_t)>& work,
                 const std::function<void(std::size_t, std::string)>& done) const {
  if (stopped()) return;
  Progress progress{title, weights};
  const auto on_result = [&](std::size_t piece, std::string result) {
    progress.finish(piece);
    done(piece, std::move(result));
  };
  const auto on_tick = [&] {
    if (shows_progress) progress.show();
    return stopped();
  };
  try {
    sim::run_in_workers(weights.size(), jobs, work, on_result, on_tick);
  } catch (const Error&) {
    // Ctrl-C reaches the workers too, and one may die of it before they are ended.
    if (!stopped()) throw;
  }
}

}  // namespace tutti::scenarios

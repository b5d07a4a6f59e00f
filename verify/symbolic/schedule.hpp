// The decisions that timing would make, for algorithms that can notice them.
#pragma once

#include <cstdint>
#include <functional>
#include <random>
#include <vector>

namespace tutti::verify {

/// Thrown by a run without a schedule when an algorithm calls wait_any, test or now.
struct NeedsSchedule {};

class TimingSchedule {
 public:
  /// The first of all schedules in which every send is buffered, or none.
  static TimingSchedule first(bool buffered);
  /// Random decisions, and a random share of the sends buffered.
  static TimingSchedule random(std::uint64_t seed);

  /// A number below `options`.
  std::size_t decide(std::size_t options);
  bool buffers_next_send();
  /// Readings of a clock cannot be enumerated.
  double read_clock();
  bool has_read_clock() const { return clock_ > 0; }

  /// After a run, moves from first() to the next schedule, depth first. False after the last.
  bool advance();

 private:
  struct Decision {
    std::size_t taken;
    std::size_t options;
  };
  static constexpr unsigned all_quarters = 4;

  bool is_random_ = false;
  unsigned buffered_quarters_ = 0;
  std::vector<Decision> decisions_;
  std::size_t made_ = 0;
  std::mt19937_64 random_;
  double clock_ = 0;
};

struct Effort {
  std::size_t max_enumerated = 0;
  std::size_t samples = 0;
  std::uint64_t seed = 1;
};

struct Coverage {
  std::size_t schedules = 0;
  bool exhaustive = true;
  std::size_t operations = 0;  ///< in all of them, if the caller counts
};

/// Calls `run` with every schedule, as far as the effort allows, and then with random ones.
Coverage explore(const Effort& effort, const std::function<void(TimingSchedule&)>& run);

}  // namespace tutti::verify

#pragma once

#include <cstdint>
#include <memory>
#include <tutti/basic_communicator.hpp>
#include <vector>

namespace tutti {

/// Bounded staleness: keeps every rank within `bound` iterations of the slowest, and otherwise
/// lets it run free. With a bound of 0 it is a barrier.
class Staleness {
 public:
  /// All ranks of `world` make one together. Each starts at iteration 0.
  Staleness(const BasicCommunicator& world, std::int64_t bound);
  Staleness(Staleness&& other) noexcept;
  /// Finishes, unless an exception is on its way out.
  ~Staleness();

  /// Tells the others that this rank has reached `iteration`. It never waits.
  void announce(std::int64_t iteration);
  /// Waits while this rank is more than `bound` ahead of the slowest that has not finished.
  void wait();
  /// Announces the next iteration, and waits.
  void advance();

  /// The latest iteration heard from each rank.
  std::vector<std::int64_t> iterations();

  /// This rank holds nobody back any more. Returns once all ranks have finished.
  void finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tutti

#pragma once

#include <cstdint>
#include <memory>
#include <tutti/basic_communicator.hpp>
#include <vector>

namespace tutti {

/// Bounded staleness: no rank gets more than `bound` iterations ahead of the slowest, and otherwise
/// no rank waits. With a bound of 0 it is a barrier.
class Staleness {
 public:
  /// This is collective: all ranks of `world` must call it. Each starts at iteration 0.
  Staleness(const BasicCommunicator& world, std::int64_t bound);
  Staleness(Staleness&& other) noexcept;
  /// Calls `finish`, unless an exception is propagating.
  ~Staleness();

  /// Tells the others that this rank has reached `iteration`. It never waits.
  void announce(std::int64_t iteration);
  /// Waits while this rank is more than `bound` ahead of the slowest that has not finished.
  void wait();
  /// Announces the next iteration, and waits.
  void advance();

  /// The latest iteration heard from each rank.
  std::vector<std::int64_t> iterations();

  /// Tells the others not to wait for this rank any more. Returns once all ranks have finished.
  void finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tutti

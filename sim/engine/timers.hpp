// Events by time. Those of equal time happen in the order in which they were added.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <queue>
#include <utility>
#include <vector>

namespace tutti::sim {

/// Something that happens when a timer or a flow ends. It waits for one of them at a time.
class Event {
 public:
  virtual ~Event() = default;
  virtual void happen() = 0;

 private:
  friend class Timers;
  Event* next_due_ = nullptr;
};

/// Thousands of ranks in step have only a few times, so a time's events are a list, not a heap's
/// entries.
class Timers {
 public:
  bool empty() const { return batches_.empty(); }
  double earliest() const { return batches_.top().time; }

  void add(double time, Event& event) {
    event.next_due_ = nullptr;
    Tail& tail = tail_of(time);
    if (tail.time == time) {
      tail.event->next_due_ = &event;
    } else {
      batches_.push({time, ++batches_made_, &event});
    }
    tail = {time, &event};
  }

  /// Lets some of the events of the earliest time happen. They may add others.
  void run_earliest() {
    const Batch batch = batches_.top();
    batches_.pop();
    if (Tail& tail = tail_of(batch.time); tail.time == batch.time) tail = {};
    for (Event* due = batch.first; due != nullptr;) {
      __builtin_prefetch(due->next_due_);
      std::exchange(due, due->next_due_)->happen();
    }
  }

 private:
  struct Batch {
    double time;
    std::uint64_t number;
    Event* first;

    bool operator>(const Batch& other) const {
      return time != other.time ? time > other.time : number > other.number;
    }
  };
  struct Tail {
    double time = -1;
    Event* event = nullptr;
  };

  // A cache: a time that has lost its place only starts another batch.
  Tail& tail_of(double time) {
    return tails_[(std::bit_cast<std::uint64_t>(time) * 0x9e3779b97f4a7c15) >> (64U - tail_bits)];
  }

  static constexpr unsigned tail_bits = 10;
  std::priority_queue<Batch, std::vector<Batch>, std::greater<>> batches_;
  std::array<Tail, 1U << tail_bits> tails_;
  std::uint64_t batches_made_ = 0;
};

}  // namespace tutti::sim

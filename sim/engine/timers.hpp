// Events by time. Those of equal time happen in the order in which they were added.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <vector>

namespace tutti::sim {

/// Something that happens when a timer or a flow ends.
class Event {
 public:
  virtual ~Event() = default;
  virtual void happen() = 0;
  /// Called shortly before `happen`, first with a depth of 0 and then of 1. A large simulation
  /// spends most of its time on cache misses, which this lets overlap.
  virtual void prefetch(int /*depth*/) const {}
};

/// About the size of the largest kind of event.
inline constexpr std::size_t event_bytes = 256;

/// Has the processor fetch an object, which may be null, in the background.
template <class T>
void prefetch_object(const T* object, std::size_t bytes = sizeof(T)) {
  constexpr std::size_t cache_line = 64;
  for (std::size_t offset = 0; offset < bytes; offset += cache_line)
    __builtin_prefetch(reinterpret_cast<const char*>(object) + offset);
}

/// A radix heap: an event's bucket is the highest bit in which its time differs from the present.
/// Thousands of ranks in step have only a few times, and their events then cost no comparisons.
/// Source: Ahuja, Mehlhorn, Orlin and Tarjan, "Faster algorithms for the shortest path problem",
/// JACM 1990.
class Timers {
 public:
  double now() const { return std::bit_cast<double>(now_); }

  /// A time in the past counts as the present.
  void add(double time, Event& event) {
    put({std::bit_cast<std::uint64_t>(std::max(now(), time)), &event});
  }

  /// Lets all events happen, also those that they add.
  void run() {
    do {
      run_due();
    } while (advance());
  }

 private:
  struct Entry {
    std::uint64_t time;  // the bits of doubles that are not negative have the same order
    Event* event;
  };

  static constexpr std::size_t lookahead = 4;

  void put(Entry entry) {
    const int bucket = static_cast<int>(std::bit_width(entry.time ^ now_));
    buckets_[bucket].push_back(entry);
    filled_ |= std::uint64_t{1} << bucket;
  }

  void run_due() {
    std::vector<Entry>& due = buckets_[0];
    for (std::size_t i = 0; i < due.size(); ++i) {
      if (i + lookahead < due.size()) {
        const std::size_t last = due.size() - 1;
        prefetch_object(due[std::min(i + (2 * lookahead), last)].event, event_bytes);
        due[i + lookahead].event->prefetch(0);
        due[i + (lookahead / 2)].event->prefetch(1);
      }
      due[i].event->happen();
    }
    due.clear();
    filled_ &= ~std::uint64_t{1};
  }

  // Moves on to the earliest time, whose bucket then splits into lower ones.
  bool advance() {
    if (filled_ == 0) return false;
    std::vector<Entry>& next = buckets_[std::countr_zero(filled_)];
    filled_ &= filled_ - 1;
    now_ = next.front().time;
    for (const Entry& entry : next) now_ = std::min(now_, entry.time);
    for (const Entry& entry : next) put(entry);
    if (next.size() > 1 && next.size() <= 2 * lookahead) {
      for (const Entry& entry : next) prefetch_object(entry.event, event_bytes);
    }
    next.clear();
    return true;
  }

  std::array<std::vector<Entry>, 64> buckets_;
  std::uint64_t filled_ = 0;  // a bit for each bucket that is not empty
  std::uint64_t now_ = 0;
};

}  // namespace tutti::sim

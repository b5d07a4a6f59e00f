// Concurrent tasks within one rank. Each task, or strand, gets its own share of the message tags.
#pragma once

#include <tutti/channel.hpp>
#include <type_traits>
#include <vector>

namespace tutti {

namespace detail {

/// A task that runs concurrently with the one that started it, until that one awaits it.
class Strand {
 public:
  Strand(Channel channel, Task task);

  struct Awaiter : Task::Awaiter {
    const Strand* strand;
    void await_resume() const { strand->join(); }
  };
  Awaiter operator co_await() { return {{&task_}, this}; }

 private:
  void join() const;

  const Call* call_;
  Task task_;
  std::uint32_t parent_;
  std::uint32_t id_ = 0;
};

template <class Step>
Task every_nth(Channel lane, std::size_t first, std::size_t stride, std::size_t count, Step step) {
  for (std::size_t i = first; i < count; i += stride) co_await step(lane, i);
}

}  // namespace detail

/// Runs `step(lane, i)`, which returns a Task, for each i below `count`, with at most `width`
/// running at once. Ranks that communicate must pass the same `count` and `width`.
template <class Step>
Task in_window(Channel channel, std::size_t count, unsigned width, Step step) {
  static_assert(std::is_trivially_copyable_v<Step>,
                "g++ 12 frees a lambda that owns memory twice inside co_await");
  const auto strands = static_cast<unsigned>(std::min<std::size_t>(count, width));
  if (strands == 1) {
    co_await detail::every_nth(channel, 0, 1, count, step);
    co_return;
  }
  std::vector<detail::Strand> running;
  running.reserve(strands);
  for (unsigned i = 0; i < strands; ++i) {
    running.emplace_back(channel,
                         detail::every_nth(channel.lane(i, strands), i, strands, count, step));
  }
  for (detail::Strand& strand : running) co_await strand;
}

/// Runs `step(lane, i)` for each i below `count`, all at once.
template <class Step>
Task when_all(Channel channel, unsigned count, Step step) {
  return in_window(channel, count, count, step);
}

}  // namespace tutti

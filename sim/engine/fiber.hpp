// A stack of its own for a rank, so that it can stand still inside Request::test, which is no
// coroutine, while the other ranks go on.
#pragma once

#include <boost/context/fiber.hpp>
#include <functional>

namespace tutti::sim {

class Fiber {
 public:
  Fiber() = default;
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;
  /// Unwinds a body that is paused.
  ~Fiber();

  /// These return when `body`, which must not throw, ends or pauses.
  void start(std::function<void()> body);
  void resume();
  /// From within the body.
  void pause();

 private:
  boost::context::fiber inside_;
  boost::context::fiber outside_;
  boost::context::stack_context stack_;
  const void* outer_bottom_ = nullptr;
  std::size_t outer_size_ = 0;
};

}  // namespace tutti::sim

// A stack of its own for a rank, so that it can wait in code that is no coroutine while the other
// ranks go on: in a user's program, or inside Request::test.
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
  // The exceptions that are being thrown or handled, as the Itanium C++ ABI lays them out.
  struct Exceptions {
    void* caught = nullptr;
    unsigned uncaught = 0;
  };

  void swap_exceptions();

  Exceptions exceptions_;
  boost::context::fiber inside_;
  boost::context::fiber outside_;
  boost::context::stack_context stack_;
  const void* outer_bottom_ = nullptr;
  std::size_t outer_size_ = 0;
};

}  // namespace tutti::sim

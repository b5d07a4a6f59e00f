#include "python/bindings/real/pending.hpp"

#include <fmt/core.h>

#include <chrono>

namespace tutti::python {
namespace {

/// How long an exiting program waits for a call that the other ranks may never match.
constexpr Seconds time_to_exit{2};

bool ends_by_exception = false;

}  // namespace

void note_how_the_program_ends() { ends_by_exception = PySys_GetObject("last_value") != nullptr; }

HeldCall::~HeldCall() {
  interruptibly([this] {
    try {
      const bool may_give_up = is_finalizing() && (ends_by_exception || only_receives_);
      if (!is_over_ && may_give_up && !call_.wait_for(time_to_exit)) call_.cancel();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): nobody is left to raise it to
    }
    call_ = {};
  });
  if (PyErr_Occurred() != nullptr) PyErr_WriteUnraisable(nullptr);
}

// A bytearray, for one, cannot be resized while it is held.
void HeldCall::let_go() {
  if (std::exchange(is_over_, true)) return;
  input_ = {};
  output_ = {};
}

bool HeldCall::test() {
  bool done = false;
  {
    const GilReleased released;
    done = call_.test();
  }
  if (done) let_go();
  return done;
}

void HeldCall::wait(std::optional<double> seconds) {
  if (seconds && !(*seconds >= 0))
    throw InputError(fmt::format("a timeout of {} s is not possible", *seconds));
  bool done = false;
  {
    const GilReleased released;
    const auto start = std::chrono::steady_clock::now();
    const auto left = [&] {
      return *seconds -
             std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count();
    };
    if (!seconds) done = call_.wait_unless([&] { return released.was_interrupted(); });
    for (bool again = seconds.has_value(); again;
         again = !done && left() > 0 && !released.was_interrupted())
      done = call_.wait_for({std::min(left(), detail::time_between_asks.value)});
  }
  throw_if_raised();
  if (done) return let_go();
  PyErr_SetString(PyExc_TimeoutError,
                  fmt::format("the call is not done after {} s", seconds.value_or(0)).c_str());
  throw py::error_already_set();
}

void HeldCall::cancel() {
  const GilReleased released;
  call_.cancel();
}

}  // namespace tutti::python

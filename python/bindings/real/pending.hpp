// A call under way, with the Python objects that it uses.
#pragma once

#include <optional>
#include <tutti/basic_communicator.hpp>

#include "algorithms/runtime/session.hpp"
#include "python/bindings/real/buffer.hpp"

namespace tutti::python {

/// Runs `work` without the GIL. Ctrl-C cancels a call that blocks in there, since its buffers are
/// about to be given back.
template <class Work>
auto interruptibly(const Work& work) {
  const GilReleased released;
  const detail::Interruptible scope{[&] { return released.was_interrupted(); }};
  return work();
}

/// For atexit, because Python forgets an uncaught exception before it destroys its objects.
void note_how_the_program_ends();

/// The destructor waits for the call. At exit it gives up a receive, whose data nobody would read,
/// and any call after an uncaught exception.
class HeldCall {
 public:
  HeldCall(Pending call, Buffer input, Buffer output, bool only_receives)
      : input_(std::move(input)),
        output_(std::move(output)),
        call_(std::move(call)),
        only_receives_(only_receives) {}
  HeldCall(const HeldCall&) = delete;
  HeldCall& operator=(const HeldCall&) = delete;
  ~HeldCall();

  bool test();
  /// Throws TimeoutError. After that or Ctrl-C, the call is still under way.
  void wait(std::optional<double> seconds);
  void cancel();

 private:
  void let_go();

  Buffer input_;
  Buffer output_;
  Pending call_;
  bool only_receives_;
  bool is_over_ = false;
};

}  // namespace tutti::python

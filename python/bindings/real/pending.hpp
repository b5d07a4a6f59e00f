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

class HeldCall {
 public:
  HeldCall(Pending call, Buffer input, Buffer output)
      : input_(std::move(input)), output_(std::move(output)), call_(std::move(call)) {}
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
  bool is_over_ = false;
};

}  // namespace tutti::python

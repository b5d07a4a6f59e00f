#pragma once

#include <coroutine>
#include <cstdint>
#include <span>
#include <utility>

namespace tutti {

/// A control word: a number that even the verifier and the simulator deliver, so an algorithm may
/// branch on it.
using Word = std::int64_t;

namespace detail {
struct Operation;

/// A suspended coroutine, linked into its endpoint's ready queue once it can go on.
struct Waiter {
  std::coroutine_handle<> coroutine{};
  Waiter* next = nullptr;
  std::uint32_t strand = 0;
  bool queued = false;
};
}  // namespace detail

/// A posted operation. It owns its slices until it is awaited, and it must be awaited.
class [[nodiscard]] Request {
 public:
  /// An empty request: awaiting it returns at once.
  Request() = default;
  explicit Request(detail::Operation* operation) : operation_(operation) {}
  Request(Request&& other) noexcept : operation_(std::exchange(other.operation_, nullptr)) {}
  Request& operator=(Request&& other) noexcept {
    std::swap(operation_, other.operation_);
    return *this;
  }
  ~Request() {
    if (operation_ != nullptr) release();
  }

  /// True until the request has been awaited, returned by wait_any, or reported as finished by
  /// `test`.
  bool active() const;

  /// Returns whether the operation has finished, without waiting. True counts as awaiting it.
  bool test();

  /// The word that a finished recv_word received.
  Word word() const;

  struct Awaiter {
    detail::Operation* operation;
    detail::Waiter waiter{};
    bool await_ready() const noexcept;
    void await_suspend(std::coroutine_handle<> coroutine) noexcept;
    void await_resume() const;
  };
  Awaiter operator co_await() const { return {operation_}; }

  struct AnyAwaiter {
    std::span<Request> requests;
    detail::Waiter waiter{};
    bool await_ready() const;
    void await_suspend(std::coroutine_handle<> coroutine) noexcept;
    std::size_t await_resume() const;
  };

 private:
  void release() noexcept;

  detail::Operation* operation_ = nullptr;
};

/// `std::size_t i = co_await wait_any(requests);` awaits whichever active request finishes first.
[[nodiscard]] inline Request::AnyAwaiter wait_any(std::span<Request> requests) {
  return {requests};
}

}  // namespace tutti

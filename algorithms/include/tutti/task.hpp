#pragma once

#include <coroutine>
#include <cstddef>
#include <utility>

namespace tutti {

namespace detail {
void* pool_allocate(std::size_t bytes);
void pool_release(void* memory, std::size_t bytes) noexcept;
}  // namespace detail

/// The coroutine type of algorithms. It starts when awaited. An exception fails the whole call.
class [[nodiscard]] Task {
 public:
  struct promise_type {
    std::coroutine_handle<> continuation = std::noop_coroutine();

    struct Finish : std::suspend_always {
      std::coroutine_handle<> await_suspend(
          std::coroutine_handle<promise_type> finished) const noexcept {
        return finished.promise().continuation;
      }
    };

    Task get_return_object() { return Task{Handle::from_promise(*this)}; }
    std::suspend_always initial_suspend() const noexcept { return {}; }
    Finish final_suspend() const noexcept { return {}; }
    void return_void() const noexcept {}
    // Rethrows to the driver. Storing it in the promise would hang while a sibling task still
    // waits.
    void unhandled_exception() const { throw; }

    static void* operator new(std::size_t bytes) { return detail::pool_allocate(bytes); }
    static void operator delete(void* frame, std::size_t bytes) noexcept {
      detail::pool_release(frame, bytes);
    }
  };
  using Handle = std::coroutine_handle<promise_type>;

  /// A task with nothing to do.
  Task() = default;
  Task(Task&& other) noexcept
      : handle_(std::exchange(other.handle_, {})), started_(other.started_) {}
  Task& operator=(Task&& other) noexcept {
    std::swap(handle_, other.handle_);
    std::swap(started_, other.started_);
    return *this;
  }
  ~Task() {
    if (handle_) handle_.destroy();
  }

  /// Runs until the task first has to wait. For drivers; algorithms use co_await or when_all.
  void start() {
    if (handle_ && !std::exchange(started_, true)) handle_.resume();
  }
  bool done() const { return !handle_ || handle_.done(); }

  struct Awaiter {
    Task* task;
    // Starting the task here, and not by symmetric transfer, keeps long loops from overflowing the
    // stack at -O0.
    bool await_ready() const {
      task->start();
      return task->done();
    }
    void await_suspend(std::coroutine_handle<> parent) const {
      task->handle_.promise().continuation = parent;
    }
    void await_resume() const {}
  };
  Awaiter operator co_await() { return {this}; }

 private:
  explicit Task(Handle handle) : handle_(handle) {}

  Handle handle_;
  bool started_ = false;
};

}  // namespace tutti

#include "sim/engine/fiber.hpp"

#include <cxxabi.h>
#include <sys/mman.h>
#include <unistd.h>

#include <new>
#include <vector>

// AddressSanitizer must be told of each change of stack. Without it these are null.
extern "C" {
[[gnu::weak]] void __sanitizer_start_switch_fiber(void** save, const void* bottom,
                                                  std::size_t size);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void* saved, const void** old_bottom,
                                                   std::size_t* old_size);
}

namespace tutti::sim {
namespace {

namespace context = boost::context;

context::stack_context new_stack() {
  constexpr std::size_t size = std::size_t{8} << 20U;
  // Each guard page takes two of the 65,530 mappings that a process may have by default.
  static thread_local int guards_left = 16'384;
  void* bottom = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (bottom == MAP_FAILED) throw std::bad_alloc{};
  madvise(bottom, size, MADV_NOHUGEPAGE);
  if (guards_left-- > 0) mprotect(bottom, getpagesize(), PROT_NONE);
  context::stack_context stack;
  stack.size = size;
  stack.sp = static_cast<char*>(bottom) + size;
  return stack;
}

// Stacks are kept for the next fiber, because most live for a microsecond.
struct Stacks {
  static inline thread_local std::vector<context::stack_context> spare;

  context::stack_context* taken;

  context::stack_context allocate() const {
    if (spare.empty()) spare.push_back(new_stack());
    *taken = spare.back();
    spare.pop_back();
    return *taken;
  }
  static void deallocate(context::stack_context& stack) { spare.push_back(stack); }
};

void leave_for(const void* bottom, std::size_t size, void** save) {
  if (__sanitizer_start_switch_fiber != nullptr) __sanitizer_start_switch_fiber(save, bottom, size);
}

void arrive(void* saved, const void** from_bottom = nullptr, std::size_t* from_size = nullptr) {
  if (__sanitizer_finish_switch_fiber != nullptr) {
    __sanitizer_finish_switch_fiber(saved, from_bottom, from_size);
  }
}

}  // namespace

// A rank may wait inside a catch block, while others throw and catch exceptions of their own.
void Fiber::swap_exceptions() {
  std::swap(exceptions_, *reinterpret_cast<Exceptions*>(abi::__cxa_get_globals()));
}

Fiber::~Fiber() {
  if (!inside_) return;
  // Boost switches to the fiber's stack and back, and tells the sanitizer of neither switch.
  void* saved = nullptr;
  leave_for(static_cast<char*>(stack_.sp) - stack_.size, stack_.size, &saved);
  swap_exceptions();
  inside_ = {};
  swap_exceptions();
  arrive(saved, &outer_bottom_, &outer_size_);
  leave_for(outer_bottom_, outer_size_, &saved);
  arrive(saved);
}

void Fiber::start(std::function<void()> body) {
  inside_ = context::fiber{std::allocator_arg, Stacks{&stack_},
                           [this, run = std::move(body)](context::fiber&& outside) {
                             arrive(nullptr, &outer_bottom_, &outer_size_);
                             outside_ = std::move(outside);
                             run();
                             leave_for(outer_bottom_, outer_size_, nullptr);
                             return std::move(outside_);
                           }};
  resume();
}

void Fiber::resume() {
  void* saved = nullptr;
  leave_for(static_cast<char*>(stack_.sp) - stack_.size, stack_.size, &saved);
  swap_exceptions();
  inside_ = std::move(inside_).resume();
  swap_exceptions();
  arrive(saved);
}

void Fiber::pause() {
  void* saved = nullptr;
  leave_for(outer_bottom_, outer_size_, &saved);
  outside_ = std::move(outside_).resume();
  arrive(saved, &outer_bottom_, &outer_size_);
}

}  // namespace tutti::sim

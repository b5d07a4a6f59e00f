#include "algorithms/runtime/pool.hpp"

#include <bit>
#include <tutti/task.hpp>

#include "algorithms/base/sanitizer.hpp"

namespace tutti::detail {

constinit thread_local pool::SmallLists* pool::small_lists = nullptr;

namespace {

using pool::FreeBlock;

constexpr std::size_t max_pooled_bytes = std::size_t{128} << 20;
constexpr std::align_val_t cache_line{64};

// Trivial, so that its use needs no guard; Sweeper empties it when the thread ends.
constinit thread_local struct {
  pool::SmallLists small;
  std::array<FreeBlock*, 65> large;  // by power of two
  std::size_t large_bytes;
  bool was_opened;
} lists{};

struct Sweeper {
  ~Sweeper() {
    pool::small_lists = nullptr;
    for (FreeBlock*& list : lists.small) {
      while (list != nullptr) ::operator delete(pool::pop(list));
    }
    for (FreeBlock*& list : lists.large) {
      while (list != nullptr) ::operator delete(pool::pop(list), cache_line);
    }
  }
};

// A pool would hide use after free from AddressSanitizer.
void open_lists() {
  if (under_address_sanitizer || std::exchange(lists.was_opened, true)) return;
  static thread_local const Sweeper sweeper;
  pool::small_lists = &lists.small;
}

FreeBlock*& large_list(std::size_t bytes) { return lists.large[std::bit_width(bytes - 1)]; }

}  // namespace

[[gnu::noinline]] void* pool::take_large(std::size_t bytes) {
  if (under_address_sanitizer || bytes > max_pooled_bytes) return ::operator new(bytes, cache_line);
  open_lists();
  if (large_list(bytes) == nullptr) return ::operator new(std::bit_ceil(bytes), cache_line);
  lists.large_bytes -= std::bit_ceil(bytes);
  return pool::pop(large_list(bytes));
}

[[gnu::noinline]] void pool::give_large(void* memory, std::size_t bytes) noexcept {
  if (pool::small_lists == nullptr || lists.large_bytes + std::bit_ceil(bytes) > max_pooled_bytes) {
    ::operator delete(memory, cache_line);
  } else {
    lists.large_bytes += std::bit_ceil(bytes);
    pool::push(large_list(bytes), memory);
  }
}

[[gnu::noinline]] void* pool::new_block(std::size_t bytes) {
  if (under_address_sanitizer || bytes > max_small_size) return ::operator new(bytes);
  open_lists();
  return ::operator new(granules(bytes) * granule);
}

void* pool_allocate(std::size_t bytes) { return take_block(bytes); }
void pool_release(void* memory, std::size_t bytes) noexcept { give_block(memory, bytes); }

}  // namespace tutti::detail

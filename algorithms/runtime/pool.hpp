// Memory that calls reuse, so that a steady run of calls asks the system for none.
#pragma once

#include <array>
#include <cstddef>
#include <new>
#include <utility>
#include <vector>

namespace tutti::detail {

namespace pool {

inline constexpr std::size_t granule = 32;
inline constexpr std::size_t max_small_size = 2048;

struct FreeBlock {
  FreeBlock* next;
};
using SmallLists = std::array<FreeBlock*, (max_small_size / granule) + 1>;

/// Null before this thread's first block and after its last, and under AddressSanitizer.
[[gnu::tls_model("initial-exec")]] extern constinit thread_local SmallLists* small_lists;

constexpr std::size_t granules(std::size_t bytes) { return (bytes + granule - 1) / granule; }
inline void* pop(FreeBlock*& list) { return std::exchange(list, list->next); }
inline void push(FreeBlock*& list, void* memory) { list = new (memory) FreeBlock{list}; }
void* new_block(std::size_t bytes);
/// Aligned to a cache line.
void* take_large(std::size_t bytes);
void give_large(void* memory, std::size_t bytes) noexcept;

}  // namespace pool

/// For small objects, of at least one byte. Inline, because a tiny collective needs six.
inline void* take_block(std::size_t bytes) {
  if (bytes <= pool::max_small_size && pool::small_lists != nullptr) [[likely]] {
    pool::FreeBlock*& list = (*pool::small_lists)[pool::granules(bytes)];
    if (list != nullptr) [[likely]]
      return pool::pop(list);
  }
  return pool::new_block(bytes);
}

inline void give_block(void* memory, std::size_t bytes) noexcept {
  if (bytes <= pool::max_small_size && pool::small_lists != nullptr) [[likely]] {
    pool::push((*pool::small_lists)[pool::granules(bytes)], memory);
  } else {
    ::operator delete(memory);
  }
}

/// For scratch of any size. Large blocks are kept up to a bound, to spare their page faults.
inline void* scratch_allocate(std::size_t bytes) {
  return bytes > pool::max_small_size ? pool::take_large(bytes)
                                      : take_block(bytes == 0 ? 1 : bytes);
}

inline void scratch_release(void* memory, std::size_t bytes) noexcept {
  if (bytes > pool::max_small_size) return pool::give_large(memory, bytes);
  give_block(memory, bytes == 0 ? 1 : bytes);
}

template <class T>
struct PoolAllocator {
  using value_type = T;

  PoolAllocator() = default;
  template <class Other>
  explicit PoolAllocator(PoolAllocator<Other> /*other*/) {}

  T* allocate(std::size_t count) { return static_cast<T*>(take_block(count * sizeof(T))); }
  void deallocate(T* memory, std::size_t count) noexcept { give_block(memory, count * sizeof(T)); }
  friend bool operator==(PoolAllocator, PoolAllocator) = default;
};

/// For the short lists of a tiny collective, which malloc would slow by a tenth.
template <class T>
using PooledVector = std::vector<T, PoolAllocator<T>>;

}  // namespace tutti::detail

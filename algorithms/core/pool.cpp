#include "algorithms/core/pool.hpp"

#include <array>
#include <bit>
#include <new>
#include <tutti/task.hpp>

namespace tutti::detail {
namespace {

// A pool would hide use after free from AddressSanitizer.
#if defined(__SANITIZE_ADDRESS__)
constexpr bool pooling = false;
#else
constexpr bool pooling = true;
#endif

constexpr std::size_t granule = 32;
constexpr std::size_t largest_small = 2048;
constexpr std::size_t small_classes = (largest_small / granule) + 1;
constexpr std::size_t most_kept = std::size_t{128} << 20;
constexpr std::align_val_t cache_line{64};

struct FreeBlock {
  FreeBlock* next;
};

struct FreeLists {
  std::array<FreeBlock*, small_classes> small;  // by granules
  std::array<FreeBlock*, 65> large;             // by power of two
  std::size_t large_bytes;
  enum : unsigned char { unused, open, closed } phase;
};

// Trivial, so that the fast path needs no guard; Sweeper empties it when the thread ends.
[[gnu::tls_model("initial-exec")]] constinit thread_local FreeLists* lists = nullptr;
constinit thread_local FreeLists storage{};

void* pop(FreeBlock*& list) { return std::exchange(list, list->next); }
void push(FreeBlock*& list, void* memory) { list = new (memory) FreeBlock{list}; }

struct Sweeper {
  ~Sweeper() {
    lists = nullptr;
    storage.phase = FreeLists::closed;
    for (FreeBlock*& list : storage.small) {
      while (list != nullptr) ::operator delete(pop(list));
    }
    for (FreeBlock*& list : storage.large) {
      while (list != nullptr) ::operator delete(pop(list), cache_line);
    }
  }
};

void open_lists() {
  if (!pooling || storage.phase != FreeLists::unused) return;
  static thread_local const Sweeper sweeper;
  storage.phase = FreeLists::open;
  lists = &storage;
}

std::size_t small_class(std::size_t bytes) {
  return bytes == 0 ? 1 : (bytes + granule - 1) / granule;
}
std::size_t large_class(std::size_t bytes) {
  return static_cast<std::size_t>(std::bit_width(bytes - 1));
}

}  // namespace

void* pool_allocate(std::size_t bytes) {
  if (!pooling || bytes > largest_small) return ::operator new(bytes);
  const std::size_t size_class = small_class(bytes);
  if (lists != nullptr && lists->small[size_class] != nullptr) return pop(lists->small[size_class]);
  open_lists();
  return ::operator new(size_class * granule);
}

void pool_release(void* memory, std::size_t bytes) noexcept {
  if (lists == nullptr || bytes > largest_small) {
    ::operator delete(memory);
  } else {
    push(lists->small[small_class(bytes)], memory);
  }
}

void* scratch_allocate(std::size_t bytes) {
  if (bytes <= largest_small) return pool_allocate(bytes);
  if (!pooling || bytes > most_kept) return ::operator new(bytes, cache_line);
  open_lists();
  const std::size_t size_class = large_class(bytes);
  if (lists == nullptr || lists->large[size_class] == nullptr) {
    return ::operator new(std::bit_ceil(bytes), cache_line);
  }
  lists->large_bytes -= std::bit_ceil(bytes);
  return pop(lists->large[size_class]);
}

void scratch_release(void* memory, std::size_t bytes) noexcept {
  if (bytes <= largest_small) {
    pool_release(memory, bytes);
  } else if (lists == nullptr || lists->large_bytes + std::bit_ceil(bytes) > most_kept) {
    ::operator delete(memory, cache_line);
  } else {
    lists->large_bytes += std::bit_ceil(bytes);
    push(lists->large[large_class(bytes)], memory);
  }
}

}  // namespace tutti::detail

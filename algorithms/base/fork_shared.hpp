#pragma once

#include <sys/mman.h>

#include <cerrno>
#include <cstring>
#include <new>
#include <string>
#include <tutti/error.hpp>
#include <type_traits>

namespace tutti::detail {

/// A value that this process shares with those that it forks later. Throws Error.
template <class T>
class ForkShared {
  static_assert(std::is_trivially_destructible_v<T>, "only the value's own bytes are shared");

 public:
  ForkShared() {
    void* page =
        mmap(nullptr, sizeof(T), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED)
      throw Error(std::string{"cannot share memory with a worker: "} + std::strerror(errno));
    value_ = new (page) T{};
  }
  ForkShared(const ForkShared&) = delete;
  ForkShared& operator=(const ForkShared&) = delete;
  ~ForkShared() { munmap(value_, sizeof(T)); }

  T& get() const { return *value_; }

 private:
  T* value_ = nullptr;
};

}  // namespace tutti::detail

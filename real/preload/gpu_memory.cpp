#include "real/preload/gpu_memory.hpp"

#include <dlfcn.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>

#include "real/preload/dispatch.hpp"

namespace tutti::preload {
namespace {

// From cuda.h, which the build must not need.
using GetPointerAttribute = int (*)(void* value, int attribute, std::uintptr_t address);
constexpr int cuda_memory_type_attribute = 2;
constexpr unsigned cuda_host_memory = 1;

// The program may load the driver later than its first collective. Loading starts no GPU.
GetPointerAttribute cuda_query() {
  static const auto query = [] {
    void* driver = dlopen("libcuda.so.1", RTLD_LAZY);
    return reinterpret_cast<GetPointerAttribute>(
        dlsym(driver != nullptr ? driver : RTLD_DEFAULT, "cuPointerGetAttribute"));
  }();
  return query;
}

// CUDA also knows managed memory, which the processor could read only by moving its pages.
bool is_cuda_memory(const void* address) {
  unsigned type = cuda_host_memory;
  return cuda_query() != nullptr &&
         cuda_query()(&type, cuda_memory_type_attribute,
                      reinterpret_cast<std::uintptr_t>(address)) == 0 &&
         type != cuda_host_memory;
}

// Any vendor's device memory is mapped without access or as I/O memory. The kernel copies neither.
bool kernel_can_read(const void* address) {
  char byte = 0;
  const iovec to{&byte, 1};
  const iovec from{const_cast<void*>(address), 1};
  return settings().single_copy && process_vm_readv(getpid(), &to, 1, &from, 1, 0) == 1;
}

}  // namespace

bool may_have_gpu() {
  // AMD's, the first of Intel's and others', and any under Windows.
  constexpr std::array devices{"/dev/kfd", "/dev/dri/renderD128", "/dev/dxg"};
  static const bool found =
      cuda_query() != nullptr ||
      std::ranges::any_of(devices, [](const char* path) { return access(path, F_OK) == 0; });
  return found;
}

bool may_be_gpu_memory(const void* address) {
  return is_cuda_memory(address) || !kernel_can_read(address);
}

}  // namespace tutti::preload

// Stands in for CUDA's driver. One page counts as GPU memory; it is readable, so that MPI can move
// it.
#include <array>
#include <cstdint>

extern "C" {

std::array<int, 1024> mock_gpu_memory{};

int cuPointerGetAttribute(void* value, int attribute, std::uintptr_t address) {
  constexpr int memory_type = 2;
  constexpr unsigned device = 2;
  constexpr int invalid_value = 1;
  const auto first = reinterpret_cast<std::uintptr_t>(mock_gpu_memory.data());
  if (attribute != memory_type || address - first >= sizeof mock_gpu_memory) return invalid_value;
  *static_cast<unsigned*>(value) = device;
  return 0;
}
}

// The sum kernels beside memcpy, in bytes read plus bytes written a second.
#include <benchmark/benchmark.h>

#include <cstring>
#include <tutti/element.hpp>
#include <vector>

namespace {

// 0x3c3c... is a small normal number in every float type, so sums stay finite and fast.
struct Buffers {
  explicit Buffers(const benchmark::State& state)
      : size(static_cast<std::size_t>(state.range(0))), local(size, 0x3c), incoming(size, 0x3c) {}
  std::size_t size;
  std::vector<unsigned char> local;
  std::vector<unsigned char> incoming;
};

void copy(benchmark::State& state) {
  Buffers buffers{state};
  for ([[maybe_unused]] auto iteration : state) {
    std::memcpy(buffers.local.data(), buffers.incoming.data(), buffers.size);
    benchmark::ClobberMemory();
  }
  state.SetBytesProcessed(state.iterations() * state.range(0) * 2);
}

void sum(benchmark::State& state, tutti::Type type) {
  Buffers buffers{state};
  const tutti::Element element = tutti::element_of(type, tutti::Op::sum);
  for ([[maybe_unused]] auto iteration : state) {
    element.kernel(buffers.local.data(), buffers.local.data(), buffers.incoming.data(),
                   buffers.size / element.size, nullptr);
  }
  state.SetBytesProcessed(state.iterations() * state.range(0) * 3);
}

void sizes(benchmark::internal::Benchmark* benchmark) { benchmark->Arg(128 << 10)->Arg(256 << 20); }

BENCHMARK(copy)->Name("memcpy")->Apply(sizes);
BENCHMARK_CAPTURE(sum, float32, tutti::Type::float32)->Name("float32")->Apply(sizes);
BENCHMARK_CAPTURE(sum, bfloat16, tutti::Type::bfloat16)->Name("bfloat16")->Apply(sizes);

}  // namespace

BENCHMARK_MAIN();

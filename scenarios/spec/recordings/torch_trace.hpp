// What a replay needs of a trace from the PyTorch profiler. Times are in microseconds.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <tutti/slice.hpp>
#include <vector>

namespace tutti::scenarios {

struct TorchTrace {
  struct Span {
    double start = 0;
    double end = 0;
    std::string name{};
  };

  /// NCCL's metadata of a call.
  struct Call {
    std::string collective;
    std::string type;
    std::optional<std::uint64_t> in_count;
    std::optional<std::uint64_t> out_count;
    std::string group;          ///< its name
    Rank group_size = 0;        ///< 0 if it is not stated
    std::vector<Rank> members;  ///< the first few, since the trace may cut the list
  };

  /// A kernel or a copy on the GPU. The end of a `cuda*Synchronize` is one of length 0.
  struct Activity : Span {
    std::int64_t stream = -1;
    std::optional<double> launch{};  ///< when the host launched it
  };

  struct NcclKernel : Activity {
    std::optional<Call> call{};
  };

  Rank rank = 0;
  Rank ranks = 0;
  // Each list is in the order of its starts.
  std::vector<Span> steps;
  std::vector<Span> optimiser_steps;
  std::vector<Span> waits;  ///< of the host for a call; the name is that of the group, if stated
  std::vector<Activity> compute;
  std::vector<NcclKernel> kernels;
};

/// Reads JSON, which may be compressed with gzip. Throws InputError.
TorchTrace read_torch_trace(const std::filesystem::path& path);

}  // namespace tutti::scenarios

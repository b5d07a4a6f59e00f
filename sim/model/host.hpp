// What happens inside a host. An infinite rate means that the work is free.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>
#include <tutti/units.hpp>

#include "sim/model/by_size.hpp"
#include "sim/model/nccl_model.hpp"

namespace tutti::topology {

inline constexpr Bandwidth free_rate{std::numeric_limits<double>::infinity()};
inline constexpr Bytes no_limit{std::numeric_limits<std::uint64_t>::max()};

/// The shares of a GPU's peak rates that the kernels of a training step reach. Each value is 0
/// where the fitted default applies, which is in scenarios/spec/training/compute.cpp.
struct ComputeModel {
  double matmul = 0;
  double fp8 = 0;
  double flash = 0;
  double cudnn = 0;
  double memory = 0;
  Seconds launch{};  ///< the host's time to start the kernels of one layer's forward pass
};

struct GpuModel {
  std::uint32_t count = 0;   ///< in each host
  std::uint32_t domain = 1;  ///< hosts that share one GPU fabric
  Bandwidth bandwidth{};     ///< usable by one GPU in each direction, over all its links
  Seconds latency{};         ///< between two GPUs
  bool mesh = false;
  bool reduces_in_switch = false;  ///< NVLS; never on a mesh

  // Of one GPU. Each is 0 where it is not known.
  Bytes memory{};
  Bandwidth memory_bandwidth{};
  double flops = 0;      ///< the dense 16-bit peak, each second
  double fp8_flops = 0;  ///< the dense 8-bit peak; 0 also for a GPU without FP8
  ComputeModel compute{};
};

/// The defaults are those of an ideal host.
struct HostModel {
  BySize<Seconds> overhead{};                ///< processor time for a message, at each end
  BySize<Bandwidth> reduce_rate{free_rate};  ///< of one rank, in bytes of result
  BySize<Bandwidth> copy_rate{free_rate};    ///< of one rank; also caps one message inside a host
  Bytes eager_limit = no_limit;  ///< a larger message waits for its receiver and a handshake
  Bandwidth memory_bandwidth = free_rate;            ///< shared by all messages inside a host
  Seconds memory_latency{};                          ///< of a message inside a host
  std::optional<BySize<Seconds>> memory_overhead{};  ///< replaces `overhead` for such a message
  BySize<Seconds> call_overhead{};  ///< processor time to start a collective, by its vector's size
  std::uint32_t stripe = 1;         ///< adapters that one large message uses
  GpuModel gpus{};
  nccl::Model nccl{};

  const BySize<Seconds>& overhead_of(bool through_memory) const {
    return through_memory && memory_overhead ? *memory_overhead : overhead;
  }
  /// What share of the best copy rate a message of this size gets. Its share of the memory's
  /// bandwidth falls alike.
  double copy_efficiency(Bytes size) const {
    if (copy_rate.is_constant() || size.value == 0) return 1;
    return (size / copy_rate.best()) / copy_rate.time(size);
  }
  bool stripes(Bytes size) const {
    return stripe > 1 && size > std::min(eager_limit, Bytes{64 << 10});
  }
};

}  // namespace tutti::topology

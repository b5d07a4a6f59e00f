#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace tutti {

enum class Collective : std::uint8_t {
  allreduce,
  reduce,
  broadcast,
  allgather,
  reduce_scatter,
  gather,
  scatter,
  alltoall,
  scan,
  exscan,
  barrier,
};

inline constexpr std::array all_collectives{
    Collective::allreduce,      Collective::reduce, Collective::broadcast, Collective::allgather,
    Collective::reduce_scatter, Collective::gather, Collective::scatter,   Collective::alltoall,
    Collective::scan,           Collective::exscan, Collective::barrier};

/// Convert to and from names such as `reduce-scatter`. Parsing throws InputError.
std::string_view name_of(Collective collective);
Collective parse_collective(std::string_view name);

/// Whether the collective applies an operator, has a root, or has one block per rank.
bool reduces(Collective collective);
bool has_root(Collective collective);
bool has_blocks(Collective collective);

}  // namespace tutti

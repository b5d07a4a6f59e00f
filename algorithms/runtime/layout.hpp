// Where a call's data lies on each rank, and what is copied so that an algorithm can work in place.
#pragma once

#include <tutti/algorithm.hpp>

namespace tutti::detail {

/// Elements in the buffers of one rank.
struct Extents {
  std::size_t data = 0;    ///< Arguments::data, and the buffer of a call in place
  std::size_t input = 0;   ///< the input of a call out of place, as in MPI
  std::size_t output = 0;  ///< its output
};

/// Reads the blocks and the root of `arguments`.
Extents extents_of(Collective collective, const Arguments& arguments, Rank rank);

/// Blocks and root for a vector of `count` elements in nearly equal blocks; the slices are empty.
Arguments even_arguments(const Choice& choice, std::size_t count, Rank ranks, Rank root);

/// Runs `arguments.choice` on `arguments.data`. Only alltoall needs a copy for that.
Task run_in_place(Channel channel, Arguments arguments);

/// Runs `arguments.choice` from `arguments.input`, which it only reads, into `arguments.data`.
Task run_out_of_place(Channel channel, Arguments arguments);

/// The elements of the whole vector that `size` allows, in whole elements and blocks.
std::size_t count_for_size(Collective collective, Bytes size, Bytes element_size, Rank ranks);

/// Bus bandwidth over algorithm bandwidth, as nccl-tests defines it.
double bus_factor(Collective collective, Rank ranks);

}  // namespace tutti::detail

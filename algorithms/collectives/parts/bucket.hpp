// What the bucket algorithms share. A reduce-scatter goes round the rings of one dimension after
// another, and leaves each rank a smaller part of the vector each time; an allgather undoes that.
// On D dimensions, 2D colours do so at once, each with its share of the vector. They start in
// different dimensions and directions, so that every link is busy all the time.
#pragma once

#include <string>
#include <tutti/algorithm.hpp>

namespace tutti::parts {

/// The registry's entry for allreduce, allgather or reduce-scatter.
Algorithm bucket_algorithm(Collective collective, std::string formula);

}  // namespace tutti::parts

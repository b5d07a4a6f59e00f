// From the algorithm that a user names to the one that a group of ranks runs.
#pragma once

#include <tutti/element.hpp>
#include <tutti/error.hpp>
#include <variant>

#include "sim/model/nccl.hpp"

namespace tutti::selection {
class Tuning;
}

namespace tutti::sim {

/// `auto`: the Selector chooses.
struct AutoRequest {};

using AlgorithmRequest = std::variant<AutoRequest, topology::NcclRequest, Choice>;

/// Reads `auto`, `nccl`, or a name with any parameters. Throws InputError.
AlgorithmRequest parse_algorithm(Collective collective, std::string_view text);
/// The request in its standard spelling.
std::string text_of(const AlgorithmRequest& request);

/// The algorithm cannot serve the call. The message is its reason.
class Refusal : public InputError {
 public:
  using InputError::InputError;
};

/// One group's call, in place (alltoall: out of place). It points into the cluster.
struct ResolvedCall {
  Choice choice;
  topology::CostModel costs;
  std::size_t count = 0;  ///< elements of the whole vector
  Element element{};
  Rank root = 0;
  Cost stated{};                ///< the algorithm's own statement of its traffic, if it makes one
  std::string reason{};         ///< why `auto` or `nccl` chose the algorithm
  std::string_view protocol{};  ///< that `nccl` chose
};

/// Decides what the ranks of `shape.group` run. `tuning` may be null. Throws Refusal.
ResolvedCall resolve(const AlgorithmRequest& request, const Cluster& cluster,
                     const topology::Placement& placement, Shape shape, Element element,
                     const selection::Tuning* tuning);

}  // namespace tutti::sim

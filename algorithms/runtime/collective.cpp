#include <tutti/collective.hpp>

#include "algorithms/base/spelling.hpp"

namespace tutti {
namespace {

constexpr std::array<std::string_view, all_collectives.size()> names{
    "allreduce", "reduce",   "broadcast", "allgather", "reduce-scatter", "gather",
    "scatter",   "alltoall", "scan",      "exscan",    "barrier"};

}  // namespace

std::string_view name_of(Collective collective) {
  const auto index = static_cast<std::size_t>(collective);
  return index < names.size() ? names[index] : "unknown";
}

Collective parse_collective(std::string_view name) {
  return all_collectives[detail::index_of_name("collective", name, names)];
}

bool reduces(Collective collective) {
  using enum Collective;
  return collective == allreduce || collective == reduce || collective == reduce_scatter ||
         collective == scan || collective == exscan;
}

bool has_root(Collective collective) {
  using enum Collective;
  return collective == reduce || collective == broadcast || collective == gather ||
         collective == scatter;
}

bool has_blocks(Collective collective) {
  using enum Collective;
  return collective == allgather || collective == reduce_scatter || collective == gather ||
         collective == scatter || collective == alltoall;
}

}  // namespace tutti

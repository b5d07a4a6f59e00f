#include "real/common/roster.hpp"

#include <fmt/core.h>

namespace tutti::real {

std::string name_rank(Rank rank, const PeerInfo& info) {
  if (rank < 0) return "a worker on " + info.host;
  return fmt::format("rank {} on {}", rank, info.host);
}

}  // namespace tutti::real

#pragma once

#include <tutti/collective.hpp>

#include "sim/model/network.hpp"

namespace tutti::topology {

/// No algorithm that sends from rank to rank is faster than this in the simulator. Stragglers are
/// not counted.
class LowerBound {
 public:
  struct Line {
    double seconds = 0;
    double per_byte = 0;
  };

  LowerBound(const Cluster& cluster, const Placement& placement, Collective collective,
             Rank root = 0);

  /// `size` is that of the whole vector.
  Seconds at(Bytes size) const;

 private:
  bool is_barrier_;
  std::vector<Line> lines_;            // each is a bound
  std::vector<Line> lines_bypassing_;  // the same for a call that goes round slow GPU links, if any
};

inline Seconds lower_bound(const Cluster& cluster, const Placement& placement,
                           Collective collective, Bytes size, Rank root = 0) {
  return LowerBound{cluster, placement, collective, root}.at(size);
}

}  // namespace tutti::topology

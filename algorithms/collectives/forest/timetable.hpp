// When each tree's segments cross each arc. All ranks move in steps. A tree's segment i crosses an
// arc in step lag + i, and all that crosses an arc in one step is one message.
#pragma once

#include <memory>
#include <span>

#include "algorithms/collectives/forest/load.hpp"
#include "algorithms/collectives/forest/packing.hpp"

namespace tutti::forest {

/// A message has two steps to arrive, so that a link is not idle while its receiver combines.
inline constexpr std::size_t steps_per_hop = 2;

/// What a tree carries: this range out of `of` equal parts of the vector, or of its root's block.
struct Share {
  Rank root = 0;
  std::size_t first = 0;
  std::size_t last = 0;
  std::size_t of = 1;
};

/// One tree's use of an arc.
struct Crossing {
  std::uint32_t lag = 0;
  std::uint32_t tree = 0;
  bool from_leaf = false;  ///< on the way up, the sender has combined nothing into it
};

/// The messages of one kind on one arc, in one queue.
struct Stream {
  enum class Kind : std::uint8_t {
    down,
    up,
    first_up,  ///< in a reduce, the first to reach a rank that may not write its own vector
  };

  /// The crossings that carry one of the first `segments` segments in this step.
  std::span<const Crossing> in_step(std::size_t step, std::size_t segments) const;
  std::size_t messages(std::size_t segments) const;

  ArcId arc = 0;
  Kind kind = Kind::down;
  int adapter = -1;  ///< with `queue`, the arguments of Channel::via
  int queue = 0;
  bool has_queues = false;            ///< its arc's trees are spread evenly over several queues
  std::vector<Crossing> crossings{};  ///< by ascending lag
};

class Timetable {
 public:
  Timetable(const Overlay& graph, Collective collective, Rank root);
  /// Made on first use, and kept with the group.
  static std::shared_ptr<const Timetable> of(const Group& group, Collective collective, Rank root);

  const Overlay* overlay;
  std::vector<Share> shares;  ///< by tree
  std::vector<Stream> streams;
  std::vector<std::vector<std::uint32_t>> streams_of;  ///< by rank, in ascending order
  std::size_t depth = 0;                               ///< the greatest lag

  Load load;

 private:
  void add_streams(const std::vector<Tree>& trees, Collective collective);
  void add_stream(const Stream& whole, std::size_t trees_per_queue);
};

}  // namespace tutti::forest

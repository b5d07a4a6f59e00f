// When each tree's segments cross each arc. All ranks move in steps. A tree's segment i crosses an
// arc in step lag + i, and all that crosses an arc in one step is one message.
#pragma once

#include <memory>
#include <span>

#include "algorithms/collectives/forest/packing.hpp"

namespace tutti::forest {

/// A message may take two steps to arrive, so each link has the next one in hand.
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

  /// Those that have one of `segments` under way in this step.
  std::span<const Crossing> in_step(std::size_t step, std::size_t segments) const;
  std::size_t messages(std::size_t segments) const;

  ArcId arc = 0;
  Kind kind = Kind::down;
  int adapter = -1;  ///< these two as for Channel::via
  int queue = 0;
  bool is_even = false;               ///< it carries about as much as the others on its links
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

  /// What the timetable asks of the network, in seconds for each byte of the vector.
  struct Load {
    std::array<double, Estimate::levels> busiest{};
    /// For 1, 2, 4, ... segments: the sum over all steps of the busiest resource in each. The last
    /// has more segments than `depth`.
    std::vector<double> in_steps;
    /// The load of the busiest link that shares a route with a still busier one, where both carry
    /// streams of unequal lengths.
    double contended = 0;
    std::size_t streams = 0;    ///< of the rank that has the most
    std::size_t crossings = 0;  ///< likewise
    Seconds latency;            ///< of an arc, on average
    bool through_memory = true;
  };
  Load load;

 private:
  void add_streams(const std::vector<Tree>& trees, Collective collective);
  void add_stream(const Stream& whole, std::size_t trees_per_queue);
  void measure(Collective collective);
};

}  // namespace tutti::forest

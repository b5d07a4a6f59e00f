// The operations that an algorithm can use. The endpoint under the channel proves, predicts or runs
// them.
#pragma once

#include <cstdint>
#include <source_location>
#include <tutti/group.hpp>
#include <tutti/request.hpp>
#include <tutti/slices.hpp>
#include <tutti/task.hpp>
#include <tutti/units.hpp>

namespace tutti {

class Channel;

namespace detail {
struct Call;
class Strand;
class StrandEvent;
std::size_t pipeline_length(Channel& channel, std::size_t count, std::size_t period);

/// How many steps of a loop an operation represents in a sampled prediction (tutti/repetition.hpp).
struct Weight {
  static constexpr unsigned max_steps = 1U << 18U;

  unsigned steps() const { return step_count; }

  unsigned step_count = 1;
  bool overlapped = false;  ///< the latency is counted once for all the steps
  bool concurrent = false;  ///< the steps are under way at once
  bool in_pipeline = false;
  bool shortened = false;  ///< that pipeline may run only its first segments
};
}  // namespace detail

/// Which operand goes on the left when a received slice is combined with a local one.
enum class Order : std::uint8_t { incoming_first, local_first };

/// A temporary buffer, which starts uninitialised. Declare it before the requests that use it.
class [[nodiscard]] Scratch {
 public:
  Scratch() = default;
  Scratch(Scratch&& other) noexcept
      : call_(std::exchange(other.call_, nullptr)), slice_(other.slice_) {}
  Scratch& operator=(Scratch&& other) noexcept {
    std::swap(call_, other.call_);
    std::swap(slice_, other.slice_);
    return *this;
  }
  ~Scratch();

  Slice slice() const { return slice_; }
  operator Slice() const { return slice_; }

 private:
  friend class Channel;
  Scratch(const detail::Call* call, Slice slice) : call_(call), slice_(slice) {}

  const detail::Call* call_ = nullptr;
  Slice slice_;
};

/// One rank's view of a group during one call. It is cheap, so pass it by value.
///
/// Operations start immediately, and must be awaited. Messages match first-in first-out per
/// (source, destination, lane), and a send might not finish until its receive is posted.
class Channel {
 public:
  using Site = std::source_location;
  static constexpr unsigned all_lanes = 1024;
  static constexpr int max_adapters = 1024;
  static constexpr int max_queues = 32;

  Channel(const detail::Call& call, const Group& group, Rank rank)
      : call_(&call), group_(&group), rank_(rank), size_(group.size()) {}

  Rank rank() const { return rank_; }
  Rank size() const { return size_; }
  const Group& group() const { return *group_; }
  const Hierarchy& hierarchy() const { return group_->hierarchy(); }
  const Geometry& geometry() const { return group_->geometry(); }

  /// Starts a send. `data` must not change until the request is done.
  Request send(Rank to, Slice data, Site site = Site::current()) const;
  /// Starts a receive. `data` must have the length of the matching send, and must not be used until
  /// the request is done.
  Request recv(Rank from, Slice data, Site site = Site::current()) const;
  /// Receives and combines into `data`, with no copy in between.
  Request recv_combine(Rank from, Slice data, Order order, Site site = Site::current()) const;

  /// These treat several slices as one message. The two ends may split it differently, but the
  /// slices of a receive must not overlap.
  Request send(Rank to, const Slices& data, Site site = Site::current()) const;
  Request recv(Rank from, const Slices& data, Site site = Site::current()) const;
  Request recv_combine(Rank from, const Slices& data, Order order,
                       Site site = Site::current()) const;
  // A temporary view would not outlive the request.
  Request send(Rank to, const Slices&& data) const = delete;
  Request recv(Rank from, const Slices&& data) const = delete;
  Request recv_combine(Rank from, const Slices&& data, Order order) const = delete;

  /// Combines block r of all ranks into block r of rank r, in any order of the operands. Every rank
  /// of the channel must await it with the same blocks, and there may be fewer blocks than ranks.
  /// It uses ordinary messages where no switch can reduce, and in every real job.
  Task reduce_in_switch(Slice data, Blocks blocks, Site site = Site::current()) const;
  /// Copies block r of rank r to all ranks. The rules are those of reduce_in_switch.
  Task multicast(Slice data, Blocks blocks, Site site = Site::current()) const;

  /// Copies within this rank. The slices must be identical or disjoint.
  Request copy(Slice to, Slice from, Site site = Site::current()) const;
  /// Sets `to` to the call's operator applied to `left` and `right`, element by element.
  Request combine(Slice to, Slice left, Slice right, Site site = Site::current()) const;
  /// Allocates `count` elements of the call's type.
  Scratch scratch(std::size_t count) const;

  /// Send and receive a control word. Words and slices match in the same queues. After the await,
  /// Request::word returns the word that was received.
  Request send_word(Rank to, Word word, Site site = Site::current()) const;
  Request recv_word(Rank from, Site site = Site::current()) const;

  /// Returns a channel over a subset of the group, which must include this rank. Nothing is sent.
  Channel subgroup(const Group& group) const;

  /// Divides this channel's lanes (message tags) into `of` shares, and returns a channel with share
  /// `i`. Messages in different shares never match.
  Channel lane(unsigned i, unsigned of) const;
  unsigned lanes() const { return lanes_; }

  /// The same channel, whose sends to another GPU domain leave and arrive by this adapter of each
  /// host, modulo their number. Sends to one rank go one after another unless they differ in
  /// adapter or queue. Only their time changes, so receives need not say it.
  Channel via(int adapter, int queue = 0) const;

  /// Returns a channel for tutti's own code that is called from `site`. The verifier reports that
  /// line for the operations posted through it.
  Channel called_from(Site site) const;

  /// The size of one element, for choosing segment lengths.
  Bytes element_size() const;
  /// Whether the call's operator allows its operands to be reordered.
  bool commutative() const;
  /// This rank's clock, real or simulated.
  Seconds now() const;

 private:
  friend class detail::Strand;
  friend class detail::StrandEvent;
  friend Channel labelled(Channel channel, const char* label);
  friend class Steps;
  friend std::size_t detail::pipeline_length(Channel& channel, std::size_t count,
                                             std::size_t period);
  friend std::size_t paced_pipeline_length(Channel& channel, std::size_t count);

  Rank job_rank_of_peer(Rank peer, const Site& site) const;
  auto switch_legs(bool multicasts) const;

  const detail::Call* call_;
  const Group* group_;
  Rank rank_;
  Rank size_;
  detail::Weight weight_;
  std::uint16_t first_lane_ = 0;
  std::uint16_t lanes_ = all_lanes;
  std::uint16_t adapter_ = 0;  // as in an Operation
};

/// The parameter type of the shared parts (tutti/parts/). A Channel converts to it implicitly,
/// which records the caller's line for the verifier.
struct NestedChannel : Channel {
  NestedChannel(Channel channel, Site site = Site::current())
      : Channel(channel.called_from(site)) {}
};

}  // namespace tutti

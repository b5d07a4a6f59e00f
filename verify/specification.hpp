// What each collective promises: where contributions lie before a call, and where after it.
#pragma once

#include <array>
#include <tutti/algorithm.hpp>
#include <tutti/element.hpp>

#include "algorithms/runtime/layout.hpp"
#include "verify/cases.hpp"

namespace tutti::verify {

/// Neighbouring elements that hold the contributions of ranks `low` to `high`, from their element
/// `element` on.
struct Expected {
  std::size_t count = 0;
  Rank low = 0;
  Rank high = 0;
  std::size_t element = 0;
};

/// One of a rank's two buffers, before a call.
struct BufferLayout {
  const char* name = "";
  std::size_t size = 0;
  /// Where the rank's contribution lies. The other elements are unwritten.
  std::size_t contribution_first = 0;
  std::size_t contribution_size = 0;
  bool read_only = false;  ///< the contribution must not be written
  /// In the buffer that gets the result: the element at which that starts.
  std::optional<std::size_t> result_first{};
};

class Specification {
 public:
  Specification(Collective collective, const Case& what);

  /// As in a Shape.
  std::size_t whole_count() const;
  Shape shape(const Group& world) const;
  /// For endpoints that carry no payload.
  Element element() const;
  /// With no slices and no choice. Its blocks point into this object.
  Arguments arguments(Rank rank) const;
  /// `data`, then `input`, which is empty in place.
  std::array<BufferLayout, 2> buffers(Rank rank) const;
  std::vector<Expected> result_of(Rank rank) const;
  /// A rank's call, on the buffers that `allocate` makes. It must not outlive this object.
  Task task(Channel channel, const Choice& choice,
            const std::function<Slice(const BufferLayout&)>& allocate) const;

 private:
  Blocks blocks_of(const std::vector<std::vector<std::size_t>>& offsets, Rank rank) const;

  Collective collective_;
  Case case_;
  // For per-rank counts: one list for all ranks, or for alltoall one for each.
  std::vector<std::vector<std::size_t>> offsets_;
  std::vector<std::vector<std::size_t>> input_offsets_;
};

}  // namespace tutti::verify

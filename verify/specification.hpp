// What each collective promises: where contributions lie before a call, and where after it.
#pragma once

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

/// One rank's part in a call.
struct Role {
  std::size_t data_size = 0;
  std::size_t input_size = 0;  ///< out of place, all of it is the contribution, and is read-only

  /// In place, where the contribution lies in `data`.
  std::size_t contribution_first = 0;
  std::size_t contribution_size = 0;
  bool read_only = false;

  /// The result lies in `data` from this element on.
  std::size_t result_first = 0;
  std::vector<Expected> result{};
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
  Role role(Rank rank) const;
  /// A rank's call, on buffers of the sizes in its role. It must not outlive this object.
  Task task(Channel channel, const Choice& choice, Slice data, Slice input) const;

 private:
  Blocks blocks_of(const std::vector<std::vector<std::size_t>>& offsets, Rank rank) const;
  std::vector<Expected> result_of(Rank rank) const;

  Collective collective_;
  Case case_;
  // For per-rank counts: one list for all ranks, or for alltoall one for each.
  std::vector<std::vector<std::size_t>> offsets_;
  std::vector<std::vector<std::size_t>> input_offsets_;
};

}  // namespace tutti::verify

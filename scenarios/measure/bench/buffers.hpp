// The buffers of a measured call, with contents whose right result every rank can work out alone.
#pragma once

#include <tutti/raw_call.hpp>
#include <vector>

namespace tutti::scenarios {

class CheckedBuffers {
 public:
  /// `call` has no buffers yet. They start as zeros, so that repeated reductions cannot produce
  /// infinities or denormals, which are slow.
  CheckedBuffers(const RawCall& call, Rank rank, Rank ranks);

  /// In place, except for alltoall.
  const RawCall& call() const { return call_; }

  /// Writes this rank's contribution.
  void fill();
  /// After `fill` and one call: how many elements of this rank's result are wrong.
  std::uint64_t count_wrong() const;

 private:
  /// `count` elements from index `first`, which hold a rank's pattern from its element `phase` on.
  struct Run {
    std::size_t first = 0;
    std::size_t count = 0;
    std::size_t phase = 0;
  };

  std::vector<std::byte> pattern_of(Rank source) const;
  std::vector<std::byte> reduction_of(Rank sources) const;
  void write(std::vector<std::byte>& buffer, Run run) const;
  std::uint64_t compare(Run run, const std::vector<std::byte>& pattern) const;
  Run block(Rank index, Rank as_index) const;

  RawCall call_;
  Rank rank_;
  Rank ranks_;
  std::vector<std::byte> input_;
  std::vector<std::byte> output_;
};

}  // namespace tutti::scenarios

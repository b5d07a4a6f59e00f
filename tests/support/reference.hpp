// Checks any collective against a serial reference, over any endpoint. Each rank works out by
// itself what it should get, so nothing but the call under test is sent.
//
//   for (const Check& what : checks_for(Collective::allreduce, "ring", world.size(), {0, 1, 1000}))
//     if (can_serve(world, what)) EXPECT_EQ(check(world, what), "");
#pragma once

#include <cstdint>
#include <string>
#include <tutti/basic_communicator.hpp>
#include <vector>

namespace tutti::test {

enum class Values : std::uint8_t {
  sums,     ///< uint64, added
  ordered,  ///< affine maps, composed: not commutative
  strings,  ///< variable-size objects, concatenated: not commutative
  bags,     ///< variable-size objects, merged in sorted order: commutative
};

/// One call. All ranks pass the same.
struct Check {
  Collective collective = Collective::allreduce;
  std::string algorithm = "auto";
  /// Elements of the vector or, for collectives with blocks, of one block.
  std::size_t count = 1;
  Rank root = 0;
  bool in_place = true;
  /// Per-rank counts from 0 to 2 × `count`, for collectives with blocks.
  bool uneven = false;
  Values values = Values::sums;
  bool reproducible = false;
};

/// `allgather ring, count 5, in place, uneven, sums`.
std::string describe(const Check& what);

/// For each count: in place and not, equal and per-rank counts, both fixed-size operators, and
/// roots at both ends and in the middle, as far as these apply to the collective.
std::vector<Check> checks_for(Collective collective, const std::string& algorithm, Rank ranks,
                              const std::vector<std::size_t>& counts);

/// False if the algorithm refuses the call, as one that reorders operands does for `ordered`.
bool can_serve(const BasicCommunicator& world, const Check& what);

/// Makes the call, and says what is wrong with this rank's buffers: nothing, if all is well.
std::string check(const BasicCommunicator& world, const Check& what);

/// One rank's buffers for a check, for those who start the call themselves.
class Trial {
 public:
  Trial(Check what, Rank rank, Rank ranks);

  /// These point into the trial.
  RawCall call();
  Options options() const { return {what_.algorithm, what_.reproducible}; }

  /// After the call: the first wrong element of the output or changed one of the input, or nothing.
  std::string verdict() const;

 private:
  template <class T>
  struct Buffers {
    std::vector<T> input, output;
    std::vector<T> sent;      ///< the input before the call
    std::vector<T> expected;  ///< of the output, from `checked_from_` on
  };

  template <class T>
  void fill(Buffers<T>& buffers);
  template <class T>
  std::string verdict_on(const Buffers<T>& buffers) const;
  std::size_t block_count(Rank from, Rank to) const;
  bool has_objects() const {
    return what_.values == Values::strings || what_.values == Values::bags;
  }

  Check what_;
  Rank rank_;
  Rank ranks_;
  std::vector<std::size_t> counts_, input_counts_;
  std::size_t checked_from_ = 0;
  Buffers<std::uint64_t> numbers_;
  Buffers<std::string> objects_;
};

}  // namespace tutti::test

// Calls with their types erased: for bindings, benchmarks and the MPI preload library.
#pragma once

#include <span>
#include <string_view>
#include <tutti/collective.hpp>
#include <tutti/element.hpp>
#include <tutti/slice.hpp>

namespace tutti {

/// How one call is made. All ranks pass the same.
struct Options {
  /// `auto`, a name, or a name with parameters: `knomial:radix=4`.
  std::string_view algorithm = "auto";
  /// The same bits whatever the vector length, placement, transport or tuning.
  bool reproducible = false;
};

struct RawCall {
  Collective collective = Collective::barrier;
  Element element{};
  /// Elements of the whole vector: for collectives with blocks, ranks × block.
  std::size_t count = 0;
  /// Sized as in MPI. With no `input` the call is in place on `output`, which is then the whole
  /// vector (for gather and scatter, only at the root) with this rank's block at its place.
  const void* input = nullptr;
  void* output = nullptr;
  Rank root = 0;
  /// Per-rank counts, in place of `count`. For alltoall, those received and those sent.
  std::span<const std::size_t> counts{};
  std::span<const std::size_t> input_counts{};
  /// The elements in each buffer, if known: a buffer of the wrong size is then refused.
  std::size_t input_size = unknown_size;
  std::size_t output_size = unknown_size;

  static constexpr std::size_t unknown_size = ~std::size_t{0};
};

/// One side of a point-to-point message. The two sides have the same type, count and tag.
struct RawMessage {
  enum class Direction : std::uint8_t { send, recv };

  Direction direction = Direction::send;
  Element element{};
  std::size_t count = 0;
  void* data = nullptr;  ///< a send only reads it
  Rank peer = 0;
  int tag = 0;  ///< not negative
  /// A receive also takes a message of fewer elements, and leaves the rest of `data` as it was.
  bool may_be_shorter = false;
};

}  // namespace tutti

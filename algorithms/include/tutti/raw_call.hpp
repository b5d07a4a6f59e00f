// Calls on untyped buffers, for bindings, benchmarks and the MPI preload library.
#pragma once

#include <span>
#include <string_view>
#include <tutti/collective.hpp>
#include <tutti/element.hpp>
#include <tutti/slice.hpp>

namespace tutti {

/// The options of one call. All ranks must pass the same options.
struct Options {
  /// `auto`, a name, or a name with parameters: `knomial:radix=4`.
  std::string_view algorithm = "auto";
  /// Asks for the same bits whatever the vector length, placement, transport or tuning.
  bool reproducible = false;
};

struct RawCall {
  Collective collective = Collective::barrier;
  Element element{};
  /// Elements of the whole vector: for collectives with blocks, ranks × block.
  std::size_t count = 0;
  /// The buffers are sized as in MPI. If `input` is null, the call is in place: `output` is the
  /// whole vector (for gather and scatter, only at the root), with this rank's block at its
  /// position.
  const void* input = nullptr;
  void* output = nullptr;
  Rank root = 0;
  /// Per-rank counts, which replace `count`. For alltoall, `counts` are received and `input_counts`
  /// are sent.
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
  /// If true, a receive also accepts a shorter message, and leaves the rest of `data` unchanged.
  bool may_be_shorter = false;
};

}  // namespace tutti

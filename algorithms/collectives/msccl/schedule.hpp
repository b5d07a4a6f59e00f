// An MSCCL schedule: for each GPU, thread blocks of steps that move equal chunks.
#pragma once

#include <optional>
#include <tutti/algorithm.hpp>

namespace tutti::msccl {

enum class Buffer : std::uint8_t { input, output, scratch };

struct Chunk {
  friend bool operator==(Chunk, Chunk) = default;

  Buffer buffer = Buffer::input;
  std::size_t index = 0;
};

/// A step takes what it receives, or its source, or the two combined. It stores that, sends it on,
/// or both. A step that neither receives nor sends may combine with its destination instead.
struct Action {
  bool receives = false;
  bool reads = false;
  bool stores = false;
  bool sends = false;
  bool accumulates = false;

  bool is_nop() const { return !receives && !reads; }
};

struct StepIndex {
  std::size_t block = 0;
  std::size_t step = 0;
};

struct BlockStep {
  std::string label;  ///< `ring.xml:12: tb 0, step 3 (rrs)`
  Action action{};
  Chunk source{};
  Chunk destination{};
  std::size_t chunks = 0;
  std::optional<StepIndex> awaits{};
  bool signals = false;  ///< `hasdep`

  // Set by algorithm_of.
  std::optional<std::size_t> event{};  ///< which this step sets, if another awaits it
  bool sends_copy = false;             ///< a later step overwrites what it sends
  bool awaits_send = false;            ///< it waits for its send instead of copying
};

struct ThreadBlock {
  Rank send_peer = -1;
  Rank receive_peer = -1;
  unsigned channel = 0;
  std::vector<BlockStep> steps{};
  std::uint16_t adapter = 0;  ///< of its sends, as in an Operation; only predictions depend on it
};

struct Gpu {
  std::size_t scratch_chunks = 0;
  std::vector<ThreadBlock> blocks{};
  std::size_t events = 0;  ///< set by algorithm_of
};

enum class Protocol : std::uint8_t { simple, ll, ll128 };

struct Schedule {
  Rank ranks() const { return static_cast<Rank>(gpus.size()); }
  /// The blocks of the whole vector; an allreduce has one.
  std::size_t blocks() const { return has_blocks(collective) ? gpus.size() : 1; }
  /// Whether the input or the output is only a rank's own block.
  bool is_one_block(Buffer buffer) const {
    return collective ==
           (buffer == Buffer::input ? Collective::allgather : Collective::reduce_scatter);
  }

  /// Allreduce, allgather, reduce-scatter or alltoall.
  Collective collective = Collective::allreduce;
  std::size_t chunks = 0;  ///< of the whole vector
  unsigned channels = 1;
  bool in_place = false;  ///< the forms of the call that it is written for
  bool out_of_place = false;
  std::vector<Gpu> gpus{};

  // These matter only to MSCCL's own runtime, and so to the verdict.
  Protocol protocol = Protocol::simple;
  Bytes min_size{};  ///< the sizes for which MSCCL takes the schedule
  Bytes max_size{};
  std::string refusal{};  ///< the first of MSCCL's limits that the file exceeds, with its place
  std::vector<std::string> remarks{};  ///< what only some versions of MSCCL refuse
};

/// The schedule's chunks, peers and awaited steps must exist. Throws InputError, with a step's
/// label, if steps await each other in a cycle.
Algorithm algorithm_of(std::string name, Schedule schedule);

}  // namespace tutti::msccl

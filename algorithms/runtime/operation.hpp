// What a channel hands to its endpoint.
#pragma once

#include <cstddef>
#include <cstdint>
#include <source_location>
#include <string>
#include <tutti/channel.hpp>
#include <tutti/collective.hpp>
#include <tutti/element.hpp>

#include "algorithms/runtime/origin.hpp"

namespace tutti::detail {

class Endpoint;
struct Sampling;

struct Buffer {
  std::byte* data = nullptr;  ///< null on endpoints that carry no payload
  std::size_t count = 0;
  void* state = nullptr;  ///< the endpoint's own

  Slice whole() { return {this, 0, count}; }
};

/// What all ranks must agree on in one call. Transports send it along to detect mismatches.
struct Signature {
  enum class Kind : std::uint8_t {
    collective,
    protocol,  ///< arbitrary exchanges (bisection, staleness)
    message,   ///< point-to-point: `root` is its tag, and `sequence` its Element::label
  };

  std::uint64_t count = 0;     ///< of the whole vector; 0 if it may differ between ranks
  std::uint32_t sequence = 0;  ///< which call on its communicator
  std::int32_t root = 0;
  std::uint32_t digest = 0;  ///< of the algorithm, the element size and any per-rank counts
  Collective collective = Collective::barrier;
  Type type = Type::uint8;
  Op op = Op::none;
  Kind kind = Kind::collective;

  bool is_message() const { return kind == Kind::message; }
  friend bool operator==(const Signature&, const Signature&) = default;
};

/// `allreduce of 1024 float32 with sum (call 7)`.
std::string describe(const Signature& signature);

/// Names two ranks and how their calls differ.
std::string describe_mismatch(Rank one, const Signature& ones, Rank other, const Signature& others);
std::string describe_mismatch(std::string_view one, const Signature& ones, std::string_view other,
                              const Signature& others);

/// One rank's part in one collective call.
struct Call {
  static constexpr unsigned slots = 32;

  Endpoint* endpoint = nullptr;
  Element element{};
  const Group* group = nullptr;  ///< the communicator's ranks
  std::uint32_t context = 0;     ///< tells communicators apart
  unsigned slot = 0;             ///< tells calls in flight apart
  Signature signature{};
  const void* state = nullptr;   ///< the endpoint's own
  Sampling* sampling = nullptr;  ///< null where every loop runs in full
  Origin origin{};
  bool may_be_shorter = false;  ///< as in RawMessage
};

/// Messages match first-in first-out per (source, destination, tag). From the low end, a tag has
/// ten bits of lane, five of slot, then the context.
using Tag = std::uint64_t;

constexpr Tag tag_of(const Call& call, unsigned lane) {
  return (((Tag{call.context} * Call::slots) + call.slot) * Channel::all_lanes) + lane;
}

inline constexpr Tag message_tag_bit = Tag{1} << 63U;

/// The tag of a point-to-point message has 31 bits of the user's, the context, and the top bit.
constexpr Tag message_tag_of(std::uint32_t context, int users) {
  return message_tag_bit | (Tag{context} << 31U) | static_cast<Tag>(users);
}

struct Operation {
  enum class Kind : std::uint8_t { send, send_word, recv, recv_word, recv_combine, copy, combine };

  const Call* call = nullptr;
  Kind kind = Kind::send;
  Order order = Order::incoming_first;
  bool done = false;
  bool awaited = false;
  Rank peer = -1;  ///< a rank of the whole job
  Tag tag = 0;
  Weight weight{};
  /// Numbers the queues of all adapters: 1 + adapter + queue × max_adapters. 0 is the rank's own.
  /// Higher numbers are those of a SwitchLeg.
  std::uint16_t adapter = 0;
  Slice data{};                    ///< what is sent, or written
  Slice left{};                    ///< what copy and combine read
  Slice right{};                   ///< what combine reads too
  const Slices* slices = nullptr;  ///< of a message that has several; `data` then has only a count
  Word word = 0;
  Waiter* waiter = nullptr;
  std::source_location site{};

  // The endpoint's own, from post until it completes or is detached.
  Operation* next = nullptr;
  void* state = nullptr;
  std::size_t progress = 0;

  bool sends() const { return kind == Kind::send || kind == Kind::send_word; }
  bool carries_word() const { return kind == Kind::send_word || kind == Kind::recv_word; }
  bool is_local() const { return kind == Kind::copy || kind == Kind::combine; }
};

/// Calls `visit` with each slice of the operation's data that is not empty.
template <class Visit>
void for_each_slice(const Operation& operation, const Visit& visit) {
  const std::size_t slices = operation.slices != nullptr ? operation.slices->size() : 1;
  for (std::size_t i = 0; i < slices; ++i) {
    const Slice slice = operation.slices != nullptr ? (*operation.slices)[i] : operation.data;
    if (slice.count != 0) visit(slice);
  }
}

/// Whether `receive` takes a message that was sent with this signature. If the message is shorter
/// and the receive allows that, the receive's slice is cut to its length.
bool accept_signature(Operation& receive, const Signature& sent);

}  // namespace tutti::detail

// Every message starts as an envelope on one MPI tag, and tutti does the matching. So any number of
// communicators fit MPI's tag range, and the receiver sees the sender's call and the length first.
#pragma once

#include <array>

#include "algorithms/runtime/operation.hpp"

namespace tutti::mpi {

struct alignas(64) Header {
  enum class Kind : std::uint8_t {
    whole,    ///< the payload follows in this envelope
    pieces,   ///< the payload follows in MPI messages of its own
    offer,    ///< as `pieces`, but they follow only after a `request`
    request,  ///< no message: asks for the pieces of the offer with this `pieces_tag`
    waiting,  ///< no message: the sender has long waited in this call
  };

  detail::Signature signature{};
  detail::Tag tag = 0;
  std::uint64_t length = 0;  ///< with `waiting`, how many messages the sender has heard of
  std::uint32_t context = 0;
  int pieces_tag = 0;
  Kind kind = Kind::whole;
};

struct Envelope {
  /// With MPI's own header, a full envelope stays under the usual eager limit of 4 KiB.
  static constexpr std::size_t capacity = 3904;
  static constexpr int mpi_tag = 0;

  Header header;
  std::array<std::byte, capacity> payload;
};

}  // namespace tutti::mpi

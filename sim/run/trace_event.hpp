#pragma once

#include <tutti/slice.hpp>
#include <tutti/units.hpp>

namespace tutti::sim {

/// One operation of one rank, from its post to its end.
struct TraceEvent {
  enum class Kind : std::uint8_t { send, recv, recv_combine, copy, combine };

  Rank rank = 0;
  Kind kind = Kind::send;
  Rank peer = -1;
  Bytes size;
  Seconds start;
  Seconds end;

  void serialize(auto& archive) { archive(rank, kind, peer, size, start, end); }
};

}  // namespace tutti::sim

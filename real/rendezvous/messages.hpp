// What ranks and the rendezvous tell each other: JSON, each message after its length in 4 bytes.
#pragma once

#include <map>
#include <variant>
#include <vector>

#include "real/common/roster.hpp"
#include "real/net/loop.hpp"

namespace tutti::real {

inline constexpr std::size_t max_control_message_size = std::size_t{32} << 20;
inline constexpr std::size_t max_log_line_length = std::size_t{64} << 10;
inline constexpr std::string_view rendezvous_purpose = "rendezvous";

struct Wait {
  Rank peer = 0;
  CallRecord call{};
  bool closed = false;  ///< the link has ended, so nothing more can come
};

struct Join {
  std::string job{};
  Rank rank = -1;
  Rank size = 0;
  double timeout = 0;
  PeerInfo info{};
  std::map<std::string, std::string> terms{};  ///< settings that all ranks must share
};

/// Comes just before the roster, which is the same for all and so is encoded once.
struct RankAssignment {
  Rank rank = 0;
};

/// A sign of life, which the rendezvous answers. A rank that waits says for what.
struct Heartbeat {
  double stalled = 0;  ///< seconds blocked without a byte moving
  std::vector<Wait> waits{};
  std::vector<CallRecord> recent{};
  /// From the rendezvous: ranks that this one waits for, whose processes have ended.
  std::vector<Rank> lost{};
};

struct Log {
  std::string text{};
};

/// From a rank: it cannot go on. From the rendezvous: the job cannot, or the rank is refused.
struct Failure {
  std::string reason{};
  std::vector<Rank> lost{};
  std::uint32_t epoch = 0;  ///< of the view that has failed
};

struct Abort {
  int status = 0;
  std::string reason{};
};

struct Leave {
  std::vector<Rank> linked{};  ///< the ranks that may still have its data to read
  std::vector<CallRecord> recent{};
};

/// A rank has closed its links, and waits for the next View.
struct Shrink {
  Leave links{};
  std::uint32_t epoch = 0;
};

/// The first message to a rank that has taken over the rendezvous.
struct Rejoin {
  Rank rank = 0;
  View view{};
};

/// From the rendezvous: the rank is out of the job. From a rank: it has given up on the rendezvous.
struct Parting {
  std::string reason{};
};

using Message = std::variant<Join, Roster, Heartbeat, Log, Failure, Abort, Leave, RankAssignment,
                             Shrink, View, Rejoin, Parting>;

/// What a rendezvous tells a rank that it excludes.
inline Parting out_of_job(const std::string& because) {
  return {"this rank is out of the job, because " + because};
}

/// `NAME has been silent for 60 s: ...`
std::string silence_of(std::string_view name, Seconds timeout);

std::string encode(const Message& message);
/// Nothing if the text is not a message.
std::optional<Message> decode_message(std::string_view text);

SharedBytes with_length(const Message& message);
inline void send(Stream& stream, const Message& message) { stream.write(with_length(message)); }

/// Hands over each message that arrives, and then nothing once the stream ends or holds garbage.
void receive_messages(const StreamPtr& stream, std::function<void(std::optional<Message>)> handle);

}  // namespace tutti::real

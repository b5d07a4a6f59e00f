// The events of a recording. They are kept in a temporary file, so that a long recording needs no
// more memory than a short one. Forked workers inherit it.
#pragma once

#include "algorithms/recording/record.hpp"
#include "real/net/descriptor.hpp"

namespace tutti::scenarios {

using EventIndex = std::uint64_t;

/// One action of a call. Unlike a Record, the start of a request has the peer and the size, even
/// where the job learnt them only at the wait.
struct Event {
  enum class Kind : std::uint8_t { nothing, send, recv, collective, wait, block };
  static constexpr EventIndex none = ~EventIndex{0};

  recording::Time start = 0;  ///< of the call, on the rank's own clock
  recording::Time end = 0;
  std::uint64_t bytes = 0;  ///< of a message, a collective's whole vector, or a block that is sent
  std::uint64_t own_bytes = 0;  ///< of this rank's block in a collective, or of one that arrives
  /// From a request's start to its wait, and back. An event that blocks has its own index.
  EventIndex link = none;
  EventIndex next_member = none;  ///< the same collective on the communicator's next rank
  recording::Time ready = 0;      ///< when `waited_for` made its matching call
  Rank waited_for = -1;
  Rank peer = 0;          ///< or the root; a rank in the communicator
  std::uint32_t tag = 0;  ///< or a collective's number on its communicator
  std::uint32_t communicator = 0;
  recording::Function function{};
  Kind kind = Kind::nothing;
  Collective collective = Collective::barrier;
  bool is_uneven = false;
  bool has_objects = false;
  bool continues = false;     ///< part of the same call as the event before
  bool was_buffered = false;  ///< a send that was done before its receive was posted
};

/// Events are first appended and replaced, and then mapped and used in place. Throws Error if the
/// temporary folder has no room.
class EventFile {
 public:
  EventFile();
  EventFile(const EventFile&) = delete;
  EventFile& operator=(const EventFile&) = delete;
  ~EventFile();

  EventIndex size() const { return flushed_ + buffer_.size(); }
  void append(const Event& event);
  void replace(EventIndex index, const Event& event);

  /// `cursors` is the number of positions that will be read at the same time.
  void map(std::size_t cursors);
  /// The reference stays valid. Every so many uses, the mapped pages are dropped from memory.
  Event& operator[](EventIndex index) const {
    if (++uses_ > uses_between_releases_) release();
    return events_[index];
  }

 private:
  void write(EventIndex first, std::span<const Event> events) const;
  void flush();
  void release() const;

  real::Descriptor file_;
  EventIndex flushed_ = 0;
  std::vector<Event> buffer_;
  Event* events_ = nullptr;
  std::size_t uses_between_releases_ = 0;
  mutable std::size_t uses_ = 0;  // not atomic: one thread at a time may read events
};

}  // namespace tutti::scenarios

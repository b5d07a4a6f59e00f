// All that one rank has to write to another.
#pragma once

#include <deque>
#include <unordered_map>

#include "algorithms/runtime/tag_queues.hpp"
#include "real/wire/ledger.hpp"

namespace tutti::real {

class Outbox {
 public:
  Outbox(Ledger& ledger, Rank peer)
      : ledger_(ledger), peer_(peer), window_(ledger.window()), credit_(window_) {}

  /// `link` is null while there is none yet.
  void post(detail::Operation& send, Link* link);

  /// Writes what the link takes, and finishes the sends that have left this host. Returns whether
  /// anything moved.
  bool flush(Link& link);
  bool has_output() const { return !frames_.empty() || !requested_.empty(); }

  /// A send that is not done, if there is one.
  const detail::Operation* pending() const;
  bool busy() const { return sends_ != 0; }

  /// From the inbox: the peer gave credit back, or answered an offer.
  void earn(std::size_t credit) { credit_ += credit; }
  void answer_request(const Header& request) { requested_.push_back(&withdraw_offer(request)); }
  void note_taken(const Header& taken) { finish(withdraw_offer(taken)); }
  bool has_offers() const { return !offered_.empty(); }

  /// From the inbox: ask for an offered message, or give credit back.
  void request(detail::Tag tag, std::uint64_t offer);
  /// `receive` is done only once the peer can know: this rank may not be back for long.
  void report_taken(detail::Operation& receive, std::uint64_t offer);
  void repay(std::size_t credit) {
    owed_ += credit;
    if (owed_ >= window_ / 2) [[unlikely]]
      queue({.kind = FrameKind::credit});
  }

 private:
  /// Bytes that lie together in memory, or in the slices of a send.
  struct Body {
    /// The bytes from `offset` on, as far as they lie together.
    ByteView from(std::size_t offset) const;
    Body part(std::size_t offset, std::size_t length) const {
      return {memory, length, sliced, start + offset};
    }

    const std::byte* memory = nullptr;
    std::size_t size = 0;
    detail::Operation* sliced = nullptr;
    std::size_t start = 0;  ///< in either
  };

  struct Frame {
    std::size_t size() const { return sizeof(Header) + body.size; }

    Header header;
    Body body;
    detail::Operation* completes = nullptr;
    std::size_t written = 0;
  };

  detail::Operation& withdraw_offer(const Header& answer);
  Body content_of(detail::Operation& send);
  bool has_credit_for(std::size_t size) const {
    return size <= max_body_size && cost_of(size) <= credit_;
  }
  void post_in_turn(detail::Operation& send, Link* link);
  void keep(const Frame& frame);
  void queue(Header header);
  void queue(Header header, Body body, detail::Operation* completes);
  bool write(Link& link, Frame& frame);
  void queue_data();
  void finish(detail::Operation& send);

  Ledger& ledger_;
  Rank peer_;
  std::size_t window_;
  std::size_t credit_;
  std::size_t owed_ = 0;
  std::size_t sends_ = 0;
  /// A frame stays until it has left this host: what still waits in a socket is lost if the process
  /// ends without leaving the job.
  std::deque<Frame> frames_;
  std::size_t written_frames_ = 0;  ///< the first of `frames_`, which are written whole
  std::size_t written_bytes_ = 0;   ///< of all of `frames_`
  std::uint64_t offers_ = 0;
  detail::TagQueues<detail::Operation*> offered_;  ///< by the number of the offer
  std::deque<detail::Operation*> requested_;
  std::unordered_map<const detail::Operation*, std::string> packed_;
};

}  // namespace tutti::real

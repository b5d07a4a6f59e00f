// All that one rank has to write to another.
#pragma once

#include <deque>
#include <unordered_map>

#include "algorithms/runtime/tag_queues.hpp"
#include "real/wire/ledger.hpp"
#include "real/wire/rails.hpp"
#include "real/wire/write_queue.hpp"

namespace tutti::real {

class Outbox {
 public:
  Outbox(Ledger& ledger, Rank peer, const Rails& rails)
      : ledger_(ledger), peer_(peer), window_(ledger.window()), credit_(window_), rails_(rails) {}

  /// `link` is null while there is none yet.
  void post(detail::Operation& send, Link* link);

  /// Writes what the link takes, and finishes the sends that have left this host. Returns whether
  /// anything moved.
  bool flush(Link& link);
  bool has_output() const { return !frames_.empty() || !requested_.empty(); }
  /// As `flush` and `has_output`, for the link of one adapter.
  bool flush_rail(std::size_t adapter, Link& link);
  bool has_output_on(std::size_t adapter) const { return !on_rails_[adapter].empty(); }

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
  /// Reports a finished single copy. `receive` completes only once that frame is written, because
  /// the program may then compute for long while the peer waits.
  void report_taken(detail::Operation& receive, std::uint64_t offer);
  void repay(std::size_t credit) {
    owed_ += credit;
    if (owed_ >= window_ / 2) [[unlikely]]
      queue({.kind = FrameKind::credit});
  }

 private:
  detail::Operation& withdraw_offer(const Header& answer);
  Body content_of(detail::Operation& send);
  bool has_credit_for(std::size_t size) const {
    return size <= max_body_size && cost_of(size) <= credit_;
  }
  void post_in_turn(detail::Operation& send, Link* link);
  void queue(Header header);
  void queue(Header header, Body body, detail::Operation* completes);
  void queue_data();
  void finish(detail::Operation& send);

  Ledger& ledger_;
  Rank peer_;
  std::size_t window_;
  std::size_t credit_;
  std::size_t owed_ = 0;
  std::size_t sends_ = 0;
  WriteQueue frames_;
  const Rails& rails_;
  std::vector<WriteQueue> on_rails_{rails_.count()};  ///< by adapter
  /// For each send on rails, how many of its parts (header and pieces) have yet to leave, less one.
  std::unordered_map<const detail::Operation*, std::size_t> further_parts_;
  std::uint64_t offers_ = 0;
  detail::TagQueues<detail::Operation*> offered_;  ///< by the number of the offer
  std::deque<detail::Operation*> requested_;
  std::unordered_map<const detail::Operation*, std::string> packed_;
};

}  // namespace tutti::real

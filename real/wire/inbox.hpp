// Reads another rank's frames, and matches its messages with receives.
#pragma once

#include <memory>

#include "real/wire/outbox.hpp"
#include "real/wire/rail_reader.hpp"

namespace tutti::real {

class Inbox {
 public:
  Inbox(Ledger& ledger, Outbox& outbox, Rank peer, const Rails& rails)
      : ledger_(ledger), outbox_(outbox), peer_(peer), rail_reader_(rails) {}

  void post(detail::Operation& receive) {
    ++receives_;
    if (unexpected_count_ == 0 || !match_unexpected(receive)) posted_.push(receive.tag, &receive);
  }

  /// Reads up to the end of one frame, and says whether there was anything. Any bytes are safe:
  /// what breaks the protocol throws CommunicationError.
  bool read(Link& link) {
    if (body_left_ != 0 || header_arrived_ != 0) return read_in_pieces(link);
    const ByteView bytes = link.peek(header_bytes_);
    return !bytes.empty() && (take_if_expected(link, bytes) || read_in_pieces(link));
  }

  /// Reads bodies from one adapter's link, once their headers have come over the main link.
  bool read_rail(std::size_t adapter, Link& link);
  std::size_t bytes_due_on(std::size_t adapter) const { return rail_reader_.bytes_due(adapter); }

  /// Goes on with the oldest single copy, and says whether anything moved.
  bool pull(Link& link);
  bool has_pulls() const { return !pulls_.empty(); }

  /// A receive that is not done, if there is one.
  const detail::Operation* pending() const;
  /// How much of the current frame's body has yet to arrive.
  std::size_t bytes_due() const { return body_left_; }
  bool busy() const { return receives_ != 0; }

  bool has_unexpected(detail::Tag tag) const;

  /// Throws CommunicationError if an unexpected message disagrees with a call made since it came.
  void audit() const;

 private:
  struct Offer {
    std::uint64_t number = 0;
    std::uint64_t address = 0;  ///< in the peer's memory, if it gave one
  };

  /// A message or an offer that came before its receive.
  struct UnexpectedMessage {
    Header header;
    std::string body;
    Offer offer;
    std::shared_ptr<RailReader::Arrival> on_rails{};
  };

  /// Only the messages of collectives are audited, so those of users are kept apart.
  static std::size_t kind_of(detail::Tag tag) {
    return (tag & detail::message_tag_bit) != 0 ? 1 : 0;
  }

  bool match_unexpected(detail::Operation& receive);
  bool take_if_expected(Link& link, ByteView bytes);
  bool read_in_pieces(Link& link);
  bool read_header(Link& link);
  void open_frame();
  void open_message();
  void open_data();
  void close_frame();
  void check_fit(detail::Operation& receive, const Header& header) const;
  void accept(detail::Operation& receive, std::size_t length, Offer offer);
  std::size_t read_body(Link& link);
  void finish(Transfer& transfer);
  void finish(RailReader::Arrival& arrival);

  Ledger& ledger_;
  Outbox& outbox_;
  Rank peer_;
  std::size_t receives_ = 0;
  std::size_t unexpected_count_ = 0;
  detail::TagQueues<detail::Operation*> posted_;
  std::array<detail::TagQueues<std::unique_ptr<UnexpectedMessage>>, 2> unexpected_;  ///< by kind_of
  std::size_t unexpected_cost_ = 0;
  std::deque<Transfer> requested_;
  std::deque<std::pair<detail::Operation*, Offer>> pulls_;
  Offer next_offer_;
  RailReader rail_reader_;

  // The frame being read. Its body goes to `target_`, or else to `arriving_`.
  std::array<std::byte, sizeof(Header)> header_bytes_{};
  std::size_t header_arrived_ = 0;
  Header header_;
  std::size_t body_left_ = 0;
  Transfer* target_ = nullptr;
  UnexpectedMessage* arriving_ = nullptr;
  Transfer eager_;
};

}  // namespace tutti::real

// The endpoint over MPI's point-to-point calls.
#pragma once

#include <deque>
#include <list>
#include <memory>

#include "algorithms/runtime/endpoint.hpp"
#include "algorithms/runtime/tag_queues.hpp"
#include "real/mpi/backoff.hpp"
#include "real/mpi/call_log.hpp"
#include "real/mpi/library.hpp"

namespace tutti::mpi {

class MpiEndpoint : public detail::Endpoint {
 public:
  /// Takes over `comm`, which nothing else may use. A `watchful` endpoint tells its peers what it
  /// has long been waiting for, which uncovers mismatches; the price is that close() waits for all.
  MpiEndpoint(MPI_Comm comm, Rank rank, std::vector<std::string> hosts, bool watchful);

  /// Frees all that belongs to MPI. All ranks call it, before MPI_Finalize.
  void close() noexcept;
  bool closed() const { return comm_ == MPI_COMM_NULL || is_forked_child(); }

  void begin(const detail::Call& call) override;
  void post(detail::Operation& operation) override;
  void progress(bool wait) override;
  void detach(detail::Operation& operation) noexcept override;
  void end(const detail::Call& call) noexcept override;
  void require_shrinkable() const override;
  void failed(std::string_view reason) noexcept override;
  void log(std::string_view line) override;
  void abort(int status, std::string_view reason) override;

 protected:
  /// Lets MPI move what it can, the application's messages too. True if any of tutti's moved.
  bool poll();
  void require_usable() const;

  Backoff backoff_;

 private:
  /// A message that MPI is moving.
  struct Transfer {
    detail::Operation* operation = nullptr;
    Rank peer = 0;
    int pieces_tag = 0;
    bool synchronous = false;
    Header::Kind kind = Header::Kind::whole;
    bool awaits_request = false;
    std::size_t length = 0;
    std::string framed{};
    std::size_t pieces_left = 0;  ///< to post
    std::size_t posted_bytes = 0;
    int requests = 0;
  };

  /// What one MPI request is for.
  struct Ticket {
    Transfer* transfer = nullptr;  ///< null for the inbox and for `waiting` envelopes
    std::size_t offset = 0;
    std::span<std::byte> scratch{};  ///< an envelope to send, or a piece that is staged
    bool absorbs = false;            ///< the scratch is to be combined, or stored in several slices
    bool announces = false;          ///< it is the envelope of a send
  };

  struct UnexpectedMessage {
    Header header;
    std::vector<std::byte> payload;
  };

  /// MPI searches its requests one by one, so it gets only a few at a time. The rest wait here.
  struct Peer {
    detail::TagQueues<detail::Operation*> receives;
    detail::TagQueues<std::unique_ptr<UnexpectedMessage>> unexpected;
    std::deque<detail::Operation*> unannounced;  ///< sends that wait for room for their envelope
    detail::TagQueues<Transfer*> offered;        ///< sends, by pieces_tag
    std::deque<Transfer*> unrequested;           ///< receives that have matched an offer
    int envelopes = 0;                           ///< of sends, that MPI holds
    int sends_in_pieces = 0;                     ///< of kind `pieces`, that are not done
    int requested = 0;                           ///< receives of kind `offer` that MPI holds
    std::uint32_t sent = 0;
    std::uint32_t heard = 0;
  };

  Peer& peer_of(Rank rank);
  void send(detail::Operation& operation);
  void receive(detail::Operation& operation);
  void post_waiting(Peer& peer);
  void open_inbox();
  void on_envelope(Rank source);
  void deliver(detail::Operation& operation, const Header& header,
               std::span<const std::byte> payload);
  Transfer& start_transfer(detail::Operation& operation);
  void send_envelope(Rank to, const Header& header, std::span<const std::byte> payload,
                     Transfer* transfer);
  void post_pieces(Transfer& transfer);
  MPI_Request* add_request(const Ticket& ticket);
  void on_finished(const Ticket& ticket);
  void finish(Transfer& transfer, Peer& peer);
  void tell_waiting();
  /// Waits for all ranks, and throws if one of them still counts on a call of this rank.
  void meet_to_close();

  MPI_Comm comm_;
  Rank rank_;
  bool watchful_;
  bool closing_ = false;
  bool abandoned_ = false;  ///< MPI holds memory of an operation that was detached
  int max_tag_ = 32767;
  int last_pieces_tag_ = 0;
  std::uint64_t completions_ = 0;
  CallLog calls_;
  std::vector<std::unique_ptr<Peer>> peers_;  ///< null until first used
  std::unique_ptr<Envelope> inbox_ = std::make_unique<Envelope>();
  std::list<Transfer> transfers_;  ///< never shrinks
  std::vector<Transfer*> idle_transfers_;
  // The two have the same indices. Index 0 is the receive into the inbox.
  std::vector<MPI_Request> requests_;
  std::vector<Ticket> tickets_;
  std::vector<int> finished_;
  std::vector<MPI_Status> statuses_;
};

}  // namespace tutti::mpi

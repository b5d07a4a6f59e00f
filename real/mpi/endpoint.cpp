#include "real/mpi/endpoint.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <climits>
#include <thread>
#include <tutti/error.hpp>

#include "algorithms/runtime/payload.hpp"
#include "algorithms/runtime/pool.hpp"

namespace tutti::mpi {
namespace {

using detail::Operation;

// Pieces keep MPI's counts small, and a reduction's scratch bounded and in cache.
constexpr std::size_t piece_bytes = std::size_t{256} << 10;
constexpr int pieces_in_flight = 4;
// Every so many messages to a peer, one waits for its receive. That bounds unexpected arrivals.
constexpr std::uint32_t max_lead = 64;
// For each peer, and each of the counters in a Peer.
constexpr int max_held_by_mpi = 64;

std::size_t piece_size(const Operation& operation) {
  if (detail::is_framed(operation) || operation.carries_word()) return piece_bytes;
  const std::size_t element = operation.call->element.size;
  if (element > INT_MAX) throw CommunicationError("MPI cannot carry an element of 2 GiB or more");
  return std::max(element, piece_bytes - (piece_bytes % element));
}

std::size_t pieces_in(std::size_t length, const Operation& operation) {
  return length == 0 ? 1 : ((length - 1) / piece_size(operation)) + 1;
}

std::span<std::byte> take_scratch(std::size_t bytes) {
  return {static_cast<std::byte*>(detail::scratch_allocate(bytes)), bytes};
}

Header header_of(const Operation& operation, Header::Kind kind) {
  return {.signature = operation.call->signature,
          .tag = operation.tag,
          .context = operation.call->context,
          .kind = kind};
}

}  // namespace

MpiEndpoint::MpiEndpoint(MPI_Comm comm, Rank rank, std::vector<std::string> hosts, bool watchful)
    : backoff_(std::ranges::count(hosts, hosts[rank]) > std::thread::hardware_concurrency()),
      comm_(comm),
      rank_(rank),
      watchful_(watchful),
      calls_(rank, std::move(hosts)) {
  int size = 0;
  TUTTI_MPI(Comm_size, comm_, &size);
  peers_.resize(size);
  int* max_tag = nullptr;
  int found = 0;
  TUTTI_MPI(Comm_get_attr, MPI_COMM_WORLD, MPI_TAG_UB, static_cast<void*>(&max_tag), &found);
  if (found != 0) max_tag_ = *max_tag;
  add_request({});
  open_inbox();
  require_usable();
}

void MpiEndpoint::require_usable() const {
  if (is_forked_child()) throw CommunicationError(std::string{detail::forked_child_error});
  if (closed()) throw InputError("a tutti communicator was used after MPI_Finalize");
  if (abandoned_) throw CommunicationError("a request was dropped while MPI held its memory");
}

void MpiEndpoint::begin(const detail::Call& call) {
  require_usable();
  calls_.record(call);
  backoff_.reset();
}

MpiEndpoint::Peer& MpiEndpoint::peer_of(Rank rank) {
  if (!peers_[rank]) peers_[rank] = std::make_unique<Peer>();
  return *peers_[rank];
}

void MpiEndpoint::post(Operation& operation) {
  operation.state = nullptr;
  if (!operation.sends()) return receive(operation);
  Peer& peer = peer_of(operation.peer);
  peer.unannounced.push_back(&operation);
  post_waiting(peer);
}

void MpiEndpoint::post_waiting(Peer& peer) {
  for (; !peer.unannounced.empty() && peer.envelopes < max_held_by_mpi; ++peer.envelopes) {
    Operation& operation = *peer.unannounced.front();
    peer.unannounced.pop_front();
    send(operation);
  }
  for (; !peer.unrequested.empty() && peer.requested < max_held_by_mpi; ++peer.requested) {
    Transfer& transfer = *peer.unrequested.front();
    peer.unrequested.pop_front();
    post_pieces(transfer);
    send_envelope(transfer.peer, {.pieces_tag = transfer.pieces_tag, .kind = Header::Kind::request},
                  {}, &transfer);
  }
}

void MpiEndpoint::send(Operation& operation) {
  Transfer& transfer = start_transfer(operation);
  const bool framed = detail::is_framed(operation);
  if (framed) transfer.framed = detail::pack(operation);
  transfer.length = framed ? transfer.framed.size() : detail::fixed_size(operation);
  Peer& peer = peer_of(operation.peer);
  transfer.synchronous = ++peer.sent % max_lead == 0;
  const bool whole = transfer.length <= Envelope::capacity && !transfer.synchronous;
  transfer.awaits_request = !whole && peer.sends_in_pieces == max_held_by_mpi;
  if (!whole) transfer.kind = transfer.awaits_request ? Header::Kind::offer : Header::Kind::pieces;
  Header header = header_of(operation, transfer.kind);
  header.length = transfer.length;
  if (whole) {
    if (!framed && operation.slices == nullptr)
      return send_envelope(operation.peer, header, detail::memory_of(operation), &transfer);
    if (!framed) transfer.framed = detail::pack(operation);
    return send_envelope(operation.peer, header, std::as_bytes(std::span{transfer.framed}),
                         &transfer);
  }
  last_pieces_tag_ = (last_pieces_tag_ % max_tag_) + 1;
  header.pieces_tag = transfer.pieces_tag = last_pieces_tag_;
  transfer.pieces_left = pieces_in(header.length, operation);
  send_envelope(operation.peer, header, {}, &transfer);
  if (transfer.awaits_request) return peer.offered.push(transfer.pieces_tag, &transfer);
  ++peer.sends_in_pieces;
  post_pieces(transfer);
}

void MpiEndpoint::receive(Operation& operation) {
  Peer& peer = peer_of(operation.peer);
  const std::unique_ptr<UnexpectedMessage> unexpected = peer.unexpected.take(operation.tag);
  if (!unexpected) return peer.receives.push(operation.tag, &operation);
  deliver(operation, unexpected->header, unexpected->payload);
}

void MpiEndpoint::open_inbox() {
  TUTTI_MPI(Irecv, inbox_.get(), sizeof(Envelope), MPI_BYTE, MPI_ANY_SOURCE, Envelope::mpi_tag,
            comm_, requests_.data());
}

void MpiEndpoint::on_envelope(Rank source) {
  const Header& header = inbox_->header;
  const auto payload =
      std::span{inbox_->payload}.first(header.kind == Header::Kind::whole ? header.length : 0);
  Peer& peer = peer_of(source);
  if (header.kind == Header::Kind::request) {
    Transfer& transfer = *peer.offered.take(header.pieces_tag);
    transfer.awaits_request = false;
    return post_pieces(transfer);
  }
  const bool is_message = header.kind != Header::Kind::waiting;
  if (is_message) ++peer.heard;
  // What such a peer waited for may have been on its way.
  if (!is_message && header.signature.is_message() && header.length != peer.sent) return;
  if (Operation* match = is_message ? peer.receives.take(header.tag) : nullptr)
    return deliver(*match, header, payload);
  calls_.compare_with_recent(source, header);
  if (closing_) calls_.require_made(source, header);
  if (!is_message) return;
  peer.unexpected.push(header.tag, std::make_unique<UnexpectedMessage>(UnexpectedMessage{
                                       header, {payload.begin(), payload.end()}}));
}

void MpiEndpoint::deliver(Operation& operation, const Header& header,
                          std::span<const std::byte> payload) {
  if (!accept_signature(operation, header.signature))
    calls_.compare(operation.call->signature, operation.peer, header.signature);
  const bool framed = detail::is_framed(operation);
  if (!framed && header.length != detail::fixed_size(operation)) {
    throw CommunicationError(
        fmt::format("ranks disagree in {}: {} sent {} bytes, but {} expects {}",
                    describe(header.signature), calls_.name_of(operation.peer), header.length,
                    calls_.name_of(rank_), detail::fixed_size(operation)));
  }
  if (header.kind == Header::Kind::whole) {
    detail::unpack(operation, payload);
    ++completions_;
    complete(operation);
    return;
  }
  Transfer& transfer = start_transfer(operation);
  if (framed) transfer.framed.resize(header.length);
  transfer.length = header.length;
  transfer.pieces_tag = header.pieces_tag;
  transfer.pieces_left = pieces_in(header.length, operation);
  transfer.kind = header.kind;
  if (header.kind == Header::Kind::pieces) return post_pieces(transfer);
  peer_of(operation.peer).unrequested.push_back(&transfer);
  post_waiting(peer_of(operation.peer));
}

MpiEndpoint::Transfer& MpiEndpoint::start_transfer(Operation& operation) {
  if (idle_transfers_.empty()) idle_transfers_.push_back(&transfers_.emplace_back());
  Transfer& transfer = *idle_transfers_.back();
  idle_transfers_.pop_back();
  transfer = {.operation = &operation, .peer = operation.peer};
  operation.state = &transfer;
  return transfer;
}

void MpiEndpoint::send_envelope(Rank to, const Header& header, std::span<const std::byte> payload,
                                Transfer* transfer) {
  const std::span<std::byte> scratch = take_scratch(sizeof(Envelope));
  auto* envelope = new (scratch.data()) Envelope;
  envelope->header = header;
  std::ranges::copy(payload, envelope->payload.begin());
  // A `waiting` envelope is synchronous, so that none is under way once the ranks have closed.
  const auto start = transfer != nullptr ? TUTTI_PMPI(Isend) : TUTTI_PMPI(Issend);
  const bool announces = transfer != nullptr && transfer->operation->sends();
  check("MPI_Isend",
        start(envelope, static_cast<int>(sizeof(Header) + payload.size()), MPI_BYTE, to,
              Envelope::mpi_tag, comm_,
              add_request({.transfer = transfer, .scratch = scratch, .announces = announces})));
}

// Both ends cut a message into the same pieces, whatever its slices. A piece that does not lie in
// one slice goes through scratch.
void MpiEndpoint::post_pieces(Transfer& transfer) {
  Operation& operation = *transfer.operation;
  const bool framed = detail::is_framed(operation);
  for (; transfer.pieces_left > 0 && transfer.requests < pieces_in_flight; --transfer.pieces_left) {
    Ticket ticket{.transfer = &transfer, .offset = transfer.posted_bytes};
    const std::size_t bytes = std::min(piece_size(operation), transfer.length - ticket.offset);
    const std::span<std::byte> memory =
        framed ? std::as_writable_bytes(std::span{transfer.framed}).subspan(ticket.offset)
               : detail::memory_from(operation, ticket.offset);
    std::byte* address = memory.data();
    transfer.posted_bytes += bytes;
    if (memory.size() < bytes || (operation.kind == Operation::Kind::recv_combine && !framed)) {
      ticket.absorbs = !operation.sends();
      ticket.scratch = take_scratch(std::max(bytes, sizeof(Envelope))).first(bytes);
      address = ticket.scratch.data();
      if (operation.sends()) detail::copy_out(operation, ticket.offset, ticket.scratch);
    }
    if (operation.sends()) {
      const auto start = transfer.synchronous ? TUTTI_PMPI(Issend) : TUTTI_PMPI(Isend);
      check("MPI_Isend", start(address, static_cast<int>(bytes), MPI_BYTE, transfer.peer,
                               transfer.pieces_tag, comm_, add_request(ticket)));
      continue;
    }
    TUTTI_MPI(Irecv, address, static_cast<int>(bytes), MPI_BYTE, transfer.peer, transfer.pieces_tag,
              comm_, add_request(ticket));
  }
}

MPI_Request* MpiEndpoint::add_request(const Ticket& ticket) {
  if (ticket.transfer != nullptr) ++ticket.transfer->requests;
  tickets_.push_back(ticket);
  return &requests_.emplace_back(MPI_REQUEST_NULL);
}

void MpiEndpoint::on_finished(const Ticket& ticket) {
  if (ticket.absorbs) detail::absorb(*ticket.transfer->operation, ticket.offset, ticket.scratch);
  if (ticket.scratch.data() != nullptr) {
    detail::scratch_release(ticket.scratch.data(),
                            std::max(ticket.scratch.size(), sizeof(Envelope)));
  }
  if (ticket.transfer == nullptr) return;
  Transfer& transfer = *ticket.transfer;
  --transfer.requests;
  Peer& peer = peer_of(transfer.peer);
  if (ticket.announces) --peer.envelopes;
  if (!transfer.awaits_request) post_pieces(transfer);
  if (!transfer.awaits_request && transfer.requests == 0) finish(transfer, peer);
  post_waiting(peer);
}

void MpiEndpoint::finish(Transfer& transfer, Peer& peer) {
  Operation& operation = *std::exchange(transfer.operation, nullptr);
  if (operation.sends() && transfer.kind == Header::Kind::pieces) --peer.sends_in_pieces;
  if (!operation.sends() && transfer.kind == Header::Kind::offer) --peer.requested;
  operation.state = nullptr;
  if (detail::is_framed(operation)) {
    if (!operation.sends()) detail::unpack(operation, std::as_bytes(std::span{transfer.framed}));
    std::string{}.swap(transfer.framed);
  }
  idle_transfers_.push_back(&transfer);
  ++completions_;
  complete(operation);
}

bool MpiEndpoint::poll() {
  finished_.resize(requests_.size());
  statuses_.resize(requests_.size());
  int count = 0;
  TUTTI_MPI(Testsome, static_cast<int>(requests_.size()), requests_.data(), &count,
            finished_.data(), statuses_.data());
  if (count <= 0) return false;
  for (int i = 0; i < count; ++i) {
    if (finished_[i] == 0) {
      on_envelope(statuses_[i].MPI_SOURCE);
      open_inbox();
    } else {
      on_finished(Ticket{tickets_[finished_[i]]});
    }
  }
  std::size_t kept = 0;
  for (std::size_t i = 0; i < requests_.size(); ++i) {
    if (requests_[i] == MPI_REQUEST_NULL) continue;
    requests_[kept] = requests_[i];
    tickets_[kept++] = tickets_[i];
  }
  requests_.resize(kept);
  tickets_.resize(kept);
  return true;
}

void MpiEndpoint::progress(bool wait) {
  require_usable();
  const std::uint64_t before = completions_;
  do {
    if (poll()) {
      backoff_.reset();
    } else if (!wait) {
      return;
    } else if (backoff_.pause(terms.in_background) && watchful_) {
      tell_waiting();
    }
  } while (completions_ == before && !must_return());
}

void MpiEndpoint::tell_waiting() {
  // A peer that computes reads nothing, so earlier envelopes must not pile up.
  if (std::ranges::count(tickets_, nullptr, &Ticket::transfer) > 1024) return;
  const auto tell = [&](const Operation& operation) {
    Header header = header_of(operation, Header::Kind::waiting);
    header.length = peer_of(operation.peer).heard;
    send_envelope(operation.peer, header, {}, nullptr);
  };
  for (const std::unique_ptr<Peer>& peer : peers_) {
    if (peer && !peer->receives.empty()) tell(*peer->receives.recent());
  }
  for (const Transfer& transfer : transfers_) {
    if (transfer.operation != nullptr && !transfer.operation->call->signature.is_message())
      tell(*transfer.operation);
  }
}

void MpiEndpoint::detach(Operation& operation) noexcept {
  if (operation.state == nullptr) {
    Peer& peer = peer_of(operation.peer);
    if (!operation.sends() && peer.receives.erase(operation.tag, &operation)) return;
    const auto waiting = std::ranges::find(peer.unannounced, &operation);
    if (waiting != peer.unannounced.end()) peer.unannounced.erase(waiting);
    return;
  }
  // No MPI call follows before `failed` or `end` aborts the job, with the real cause if any.
  static_cast<Transfer*>(operation.state)->operation = nullptr;
  abandoned_ = true;
}

void MpiEndpoint::log(std::string_view line) { fmt::print(stderr, "[{}] {}\n", rank_, line); }

}  // namespace tutti::mpi

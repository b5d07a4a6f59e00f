// What a rank's links share: who is who, the calls it made last, and room to stage data.
#pragma once

#include <array>
#include <memory>

#include "algorithms/runtime/endpoint.hpp"
#include "real/common/roster.hpp"
#include "real/wire/header.hpp"

namespace tutti::real {

class Ledger {
 public:
  Ledger(detail::Endpoint& owner, const Roster& roster) : endpoint(owner), roster_(roster) {}

  std::string name(Rank rank) const { return name_rank(rank, roster_.peers[rank]); }
  std::size_t window() const { return window_for(static_cast<Rank>(roster_.peers.size())); }

  void record(const detail::Call& call) {
    recent_[calls_++ % recent_.size()] = {call.context, call.signature};
  }
  std::uint64_t calls() const { return calls_; }
  std::span<const CallRecord> recent() const {
    return {recent_.data(), std::min<std::uint64_t>(calls_, recent_.size())};
  }

  /// Throws CommunicationError if a message belongs to a recent call whose signature differs here.
  void audit(Rank peer, const Header& header) const;

  /// Throws CommunicationError, naming the last call.
  [[noreturn]] void throw_failure(std::string_view reason, std::vector<Rank> lost = {}) const;
  [[noreturn]] void throw_size_mismatch(const detail::Operation& receive,
                                        const Header& header) const;
  [[noreturn]] void throw_violation(Rank peer, std::string_view what) const;
  [[noreturn]] void throw_too_many_messages(Rank peer) const;

  /// Aligned memory for at least one element, small enough to stay in the cache.
  std::span<std::byte> staging(std::size_t element_size);

  detail::Endpoint& endpoint;

 private:
  const Roster& roster_;
  std::array<CallRecord, 2 * detail::Call::slots> recent_{};
  std::uint64_t calls_ = 0;
  std::unique_ptr<std::byte[]> staging_;
  std::size_t staging_size_ = 0;
};

}  // namespace tutti::real

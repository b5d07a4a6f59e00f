#include "real/mpi/call_log.hpp"

#include <fmt/core.h>

#include <tutti/error.hpp>

namespace tutti::mpi {
namespace {

using detail::Signature;

bool is_before(const Signature& one, const Signature& other) {
  return static_cast<std::int32_t>(one.sequence - other.sequence) < 0;
}

}  // namespace

void CallLog::record(const detail::Call& call) {
  if (call.signature.is_message()) return;
  auto& slot = by_context_[call.context][call.signature.sequence % detail::Call::slots];
  // A standing protocol begins again and again, after later calls.
  if (!slot || !is_before(call.signature, *slot)) slot = call.signature;
}

const std::optional<Signature>& CallLog::slot_of(const Header& header) const {
  static constexpr std::optional<Signature> none;
  const auto calls = by_context_.find(header.context);
  if (calls == by_context_.end() || header.signature.is_message()) return none;
  return calls->second[header.signature.sequence % detail::Call::slots];
}

void CallLog::compare(const Signature& own, Rank peer, const Signature& theirs) const {
  if (own == theirs) return;
  throw CommunicationError(fmt::format("{} ({}; {})", describe_mismatch(rank_, own, peer, theirs),
                                       name_of(rank_), name_of(peer)));
}

void CallLog::compare_with_recent(Rank peer, const Header& header) const {
  const std::optional<Signature>& own = slot_of(header);
  if (own && own->sequence == header.signature.sequence) compare(*own, peer, header.signature);
}

void CallLog::require_made(Rank peer, const Header& header) const {
  const std::optional<Signature>& own = slot_of(header);
  if (own && !is_before(*own, header.signature)) return;
  throw CommunicationError(fmt::format(
      "{} has left the job, but {} {} {}", name_of(rank_), name_of(peer),
      header.signature.is_message() ? "counts on it for" : "called", describe(header.signature)));
}

std::string CallLog::name_of(Rank rank) const {
  return fmt::format("rank {} on {}", rank, hosts_[rank]);
}

}  // namespace tutti::mpi

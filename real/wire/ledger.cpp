#include "real/wire/ledger.hpp"

#include <fmt/core.h>

#include <tutti/error.hpp>

#include "algorithms/runtime/payload.hpp"

namespace tutti::real {
namespace {

constexpr std::size_t staging_size = std::size_t{256} << 10;

std::string describe_message(bool is_word, std::size_t length) {
  return is_word ? "a word" : fmt::format("{} bytes", length);
}

}  // namespace

void Ledger::audit(Rank peer, const Header& header) const {
  const CallRecord theirs{header.context(), header.signature};
  for (const CallRecord& mine : recent()) {
    if (!mine.is_same_call(theirs) || mine.signature == theirs.signature) continue;
    throw CommunicationError(
        describe_mismatch(name(roster_.rank), mine.signature, name(peer), theirs.signature));
  }
}

void Ledger::throw_failure(std::string_view reason, std::vector<Rank> lost) const {
  if (calls_ == 0) throw CommunicationError(std::string{reason}, std::move(lost));
  const CallRecord& last = recent_[(calls_ - 1) % recent_.size()];
  throw CommunicationError(fmt::format("{} failed: {}", describe(last.signature), reason),
                           std::move(lost));
}

void Ledger::throw_size_mismatch(const detail::Operation& receive, const Header& header) const {
  const detail::Signature& mine = receive.call->signature;
  audit(receive.peer, header);
  if (mine != header.signature) {
    throw CommunicationError(
        describe_mismatch(name(roster_.rank), mine, name(receive.peer), header.signature));
  }
  throw CommunicationError(
      fmt::format("ranks disagree in {}: {} expects {}, but {} sends {}", describe(mine),
                  name(roster_.rank), describe_message(receive.carries_word(), fixed_size(receive)),
                  name(receive.peer), describe_message(header.is_word != 0, header.length)));
}

void Ledger::throw_violation(Rank peer, std::string_view what) const {
  throw CommunicationError(fmt::format("{} broke the protocol: it sent {}", name(peer), what));
}

void Ledger::throw_too_many_messages(Rank peer) const {
  throw CommunicationError(
      fmt::format("{} has sent more than {} messages that {} has not begun to receive", name(peer),
                  max_unexpected_messages, name(roster_.rank)));
}

std::span<std::byte> Ledger::staging(std::size_t element_size) {
  constexpr std::size_t alignment = detail::max_alignment;
  const std::size_t size = std::max(staging_size, element_size);
  if (staging_size_ < size) {
    staging_ = std::make_unique_for_overwrite<std::byte[]>(size + alignment);
    staging_size_ = size;
  }
  const std::size_t skip = -reinterpret_cast<std::uintptr_t>(staging_.get()) % alignment;
  return {&staging_[skip], size};
}

}  // namespace tutti::real

// The latest calls of this rank, to compare with what other ranks say that they are doing.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "real/mpi/envelope.hpp"

namespace tutti::mpi {

class CallLog {
 public:
  CallLog(Rank rank, std::vector<std::string> hosts) : rank_(rank), hosts_(std::move(hosts)) {}

  void record(const detail::Call& call);

  /// These throw CommunicationError, naming both ranks, unless `peer` agrees with this rank.
  void compare(const detail::Signature& own, Rank peer, const detail::Signature& theirs) const;
  void compare_with_recent(Rank peer, const Header& header) const;
  /// For a rank that will make no more calls.
  void require_made(Rank peer, const Header& header) const;

  /// `rank 2 on node17`
  std::string name_of(Rank rank) const;

 private:
  const std::optional<detail::Signature>& slot_of(const Header& header) const;

  Rank rank_;
  std::vector<std::string> hosts_;
  std::unordered_map<std::uint32_t,
                     std::array<std::optional<detail::Signature>, detail::Call::slots>>
      by_context_;
};

}  // namespace tutti::mpi

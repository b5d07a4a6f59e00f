// What writing and reading an archive share.
#pragma once

#include <otf2/otf2.h>

#include "algorithms/recording/archive.hpp"

namespace tutti::recording {

/// Properties of the archive. The library may crash on a file that is cut short, so the archive
/// states the size of each: that of traces.def here, and those of the events with their locations.
inline constexpr const char* version_property = "TUTTI::VERSION";
inline constexpr const char* size_property = "TUTTI::DEFINITIONS_BYTES";
inline constexpr int archive_version = 1;

/// An uneven alltoall has the first three for each peer, in this order.
enum Parameter : std::uint8_t { peer_parameter, sent_parameter, received_parameter, has_objects };

/// Each collective's operation, with equal blocks and with per-rank counts.
inline constexpr std::array<std::array<OTF2_CollectiveOp, 2>, all_collectives.size()> operations{
    {{OTF2_COLLECTIVE_OP_ALLREDUCE, OTF2_COLLECTIVE_OP_ALLREDUCE},
     {OTF2_COLLECTIVE_OP_REDUCE, OTF2_COLLECTIVE_OP_REDUCE},
     {OTF2_COLLECTIVE_OP_BCAST, OTF2_COLLECTIVE_OP_BCAST},
     {OTF2_COLLECTIVE_OP_ALLGATHER, OTF2_COLLECTIVE_OP_ALLGATHERV},
     {OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK, OTF2_COLLECTIVE_OP_REDUCE_SCATTER},
     {OTF2_COLLECTIVE_OP_GATHER, OTF2_COLLECTIVE_OP_GATHERV},
     {OTF2_COLLECTIVE_OP_SCATTER, OTF2_COLLECTIVE_OP_SCATTERV},
     {OTF2_COLLECTIVE_OP_ALLTOALL, OTF2_COLLECTIVE_OP_ALLTOALLV},
     {OTF2_COLLECTIVE_OP_SCAN, OTF2_COLLECTIVE_OP_SCAN},
     {OTF2_COLLECTIVE_OP_EXSCAN, OTF2_COLLECTIVE_OP_EXSCAN},
     {OTF2_COLLECTIVE_OP_BARRIER, OTF2_COLLECTIVE_OP_BARRIER}}};

/// While one lives, the OTF2 library prints no errors; its callers throw them instead.
class QuietLibrary {
 public:
  QuietLibrary() : earlier_(OTF2_Error_RegisterCallback(pass_on, nullptr)) {}
  QuietLibrary(const QuietLibrary&) = delete;
  QuietLibrary& operator=(const QuietLibrary&) = delete;
  ~QuietLibrary() { OTF2_Error_RegisterCallback(earlier_, nullptr); }

 private:
  static OTF2_ErrorCode pass_on(void*, const char*, std::uint64_t, const char*, OTF2_ErrorCode code,
                                const char*, va_list) {
    return code;
  }

  OTF2_ErrorCallback earlier_;
};

inline std::filesystem::path events_file(const std::filesystem::path& anchor, Rank rank) {
  return anchor.parent_path() / anchor.stem() / (std::to_string(rank) + ".evt");
}

inline std::filesystem::path definitions_file(std::filesystem::path anchor) {
  return anchor.replace_extension(".def");
}

void write_otf2(const std::filesystem::path& folder, const Definitions& definitions,
                const std::function<void(Rank, const CallSink&)>& calls_of);
void read_otf2(const std::filesystem::path& anchor, Definitions& definitions,
               const std::function<void(Rank, std::span<const Record>)>& take);

}  // namespace tutti::recording

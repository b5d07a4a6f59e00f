// A recording as an OTF2 archive. The code is in a module, so that only a process that records or
// reads a recording loads the OTF2 library.
#pragma once

#include <filesystem>

#include "algorithms/recording/record.hpp"

namespace tutti::recording {

inline constexpr std::string_view anchor_name = "traces.otf2";
inline constexpr Rank max_recorded_ranks = 65536;

struct ArchiveFormat {
  /// Writes traces.otf2, traces.def and traces/ into an empty folder. `calls_of` gives a rank's
  /// calls to the sink, in the order of time. Throws Error.
  void (*write)(const std::filesystem::path& folder, const Definitions& definitions,
                const std::function<void(Rank, const CallSink&)>& calls_of);
  /// Fills in the definitions, and then passes all calls to `take`, rank by rank. Throws
  /// InputError if the archive is damaged, or is not one that tutti wrote.
  void (*read)(const std::filesystem::path& anchor, Definitions& definitions,
               const std::function<void(Rank, std::span<const Record>)>& take);
};

/// Loads the module. Throws InputError if tutti was built without it.
const ArchiveFormat& otf2();

}  // namespace tutti::recording

// What `tutti tune` works out.
#pragma once

#include "scenarios/studies/tuning_ranges.hpp"

namespace tutti::scenarios {

enum class TuneTarget : std::uint8_t { tutti, open_mpi };
/// `tutti` or `openmpi`. Throws InputError with the nearest spelling.
TuneTarget parse_tune_target(std::string_view name);

struct TuneRequest {
  TuneTarget target = TuneTarget::tutti;
  std::vector<Collective> collectives{};  ///< none stands for all that the target can tune
  CollectiveStudy study{};                ///< for each of them
  bool keep_order = false;                ///< only algorithms that serve non-commutative operators
  std::vector<Setting> settings{};        ///< one for each placement
};

struct TuneResult {
  struct Untried {
    Collective collective;
    std::vector<std::string> algorithms;
  };

  Rank ranks = 0;
  std::vector<Rank> hosts;  ///< each count that a placement has
  std::vector<Schedule> schedules;
  std::vector<Untried> untried;  ///< at some sizes, because they send too many messages
  bool overhead_assumed = false;
  /// For Open MPI: whose rules reorder operands, and whether those for broadcast cut the vector.
  std::vector<Collective> reordering;
  bool cuts_broadcast = false;
};

/// Throws InputError before any simulation, or Error.
TuneResult tune(const TuneRequest& request, StudyOptions options);

}  // namespace tutti::scenarios

// What `tutti tune` works out.
#pragma once

#include <map>
#include <tutti/algorithm.hpp>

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
  bool unsafe = false;                    ///< for Open MPI: also the algorithms that have a hazard
  std::vector<Setting> settings{};        ///< one for each placement
};

struct TuneResult {
  struct Untried {
    Collective collective;
    std::vector<std::string> algorithms;
    bool worker_died = false;  ///< otherwise they send too many messages
  };

  Rank ranks = 0;
  std::vector<Rank> hosts;  ///< each count that a placement has
  std::vector<RangeTable> tables;
  std::vector<Untried> untried;  ///< at some sizes
  bool overhead_assumed = false;
  bool interrupted = false;  ///< `tables` has only the collectives that were finished
  /// For Open MPI: the collectives whose rules have each hazard.
  std::map<OpenMpiAlgorithm::Hazard, std::vector<Collective>> hazards;
};

/// Throws InputError before any simulation, or Error.
TuneResult tune(const TuneRequest& request, StudyOptions options);

}  // namespace tutti::scenarios

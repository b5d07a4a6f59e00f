// A library that can be tuned: which algorithms it has, and how it is told to use them.
#pragma once

#include "scenarios/tuning/schedule.hpp"

namespace tutti::scenarios {

struct TuneRequest {
  std::string target;                   ///< `tutti` or `openmpi`
  std::vector<Collective> collectives;  ///< none stands for all that the target can tune
  AlgorithmOptions algorithms;
  SizeOptions sizes;
  CallOptions call;
  bool keep_order = false;  ///< only algorithms that serve non-commutative operators
  std::vector<Setting> settings;
  std::filesystem::path output;
};

struct TuneTarget {
  /// What to predict for a collective, as tutti names it. Nothing if it cannot be tuned.
  std::vector<std::string> (*candidates)(const TuneRequest&, Collective);
  /// `origin` is a comment that says what the file was made for.
  std::string (*file)(const std::vector<Schedule>&, Rank ranks, const std::string& origin);
  /// The fields that a step's row has besides `algorithm`.
  Row (*fields)(Collective, const Step&);
  /// What the file can break.
  std::vector<std::string> (*warnings)(const std::vector<Schedule>&);
  /// A command line that uses the file, whose path is quoted for a shell.
  std::string (*usage)(const std::string& path, Rank ranks);
};

extern const TuneTarget tutti_target;
extern const TuneTarget open_mpi_target;

}  // namespace tutti::scenarios

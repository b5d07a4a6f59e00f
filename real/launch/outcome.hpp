// Which of the things that went wrong in a job decides its exit status.
#pragma once

#include <optional>
#include <string>
#include <tutti/slice.hpp>
#include <vector>

namespace tutti::launch {

struct Failure {
  Rank rank = -1;
  int status = 1;
  std::string text;
  /// The rank was killed or its host is lost, so its status need not be the job's.
  bool is_loss = false;
};

struct Outcome {
  /// Nothing if the job has succeeded. `had_enough_ranks` says that it ran to its end without
  /// losing more ranks than it may.
  std::optional<Failure> cause(bool had_enough_ranks) const;

  std::vector<Failure> failures;
  std::optional<std::vector<Rank>> survivors;  ///< of the last shrink
  std::optional<Failure> blamed;               ///< why the rendezvous gave the job up
  std::optional<Failure> decided;  ///< an abort or a signal, which overrules the ranks' statuses
};

}  // namespace tutti::launch

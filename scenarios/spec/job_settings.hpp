// The flags of commands that start or join a real job. Each stands for a TUTTI_ variable.
#pragma once

#include <tutti/study.hpp>
#include <tutti/tutti.hpp>

#include "scenarios/spec/flags.hpp"

namespace tutti::scenarios {

/// --transport, --timeout, --interface, --tuning
struct JobSettings {
  ConnectOptions options;
  TuningFile tuning;
  std::filesystem::path tuning_path;  ///< absolute

  void declare(Flags& flags);
  /// As `NAME=value`, for ranks in other processes.
  std::vector<std::string> variables() const;
};

/// Throws InputError if a vector of this size cannot fit this machine.
void require_memory_for(Bytes size);

}  // namespace tutti::scenarios

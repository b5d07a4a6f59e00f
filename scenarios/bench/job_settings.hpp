// The flags of commands that start or join a real job. Each stands for a TUTTI_ variable.
#pragma once

#include <map>
#include <tutti/units.hpp>

#include "scenarios/options/flags.hpp"

namespace tutti::scenarios {

/// --transport, --timeout, --interface, --tuning
struct JobSettings {
  std::map<std::string, std::string> variables;

  void declare(Flags& flags);
  /// Sets the variables in this process, for connect() and for ranks that it starts.
  void export_to_environment() const;
};

/// Throws InputError if a vector of this size cannot fit this machine.
void require_memory_for(Bytes size);

}  // namespace tutti::scenarios

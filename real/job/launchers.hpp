// What other people's launchers tell the processes that they start.
#pragma once

#include <optional>
#include <string>

namespace tutti::real {

/// An environment variable, unless it is unset or blank.
std::optional<std::string> variable(const char* name);

struct Launcher {
  const char* rank_variable;
  const char* size_variable;
  std::string job{};
  /// Where its ranks can meet without being told; empty if nowhere.
  std::string rendezvous{};
  bool is_mpirun = false;
};

/// torchrun, mpirun or srun, whichever started this process. The innermost counts where they nest.
std::optional<Launcher> find_launcher();

}  // namespace tutti::real

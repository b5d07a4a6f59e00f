// What other people's launchers tell the processes that they start.
#pragma once

#include <optional>
#include <string>

namespace tutti::real {

struct Launcher {
  const char* rank_variable;
  const char* size_variable;
  std::string job{};
  /// Where its ranks can meet without being told; empty if nowhere.
  std::string rendezvous{};
  bool is_mpirun = false;
  bool is_srun = false;
  /// Whether this process is on the host of `rendezvous`, and the first there. By default, rank 0.
  std::optional<bool> serves{};
};

/// torchrun, mpirun or srun, whichever started this process. The innermost counts where they nest.
/// Throws InputError where the ranks of one launch would each become a job of their own.
std::optional<Launcher> find_launcher(bool over_mpi);

}  // namespace tutti::real

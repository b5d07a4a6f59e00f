#include "real/job/launchers.hpp"

#include <fmt/core.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstdlib>

#include "algorithms/base/text.hpp"

namespace tutti::real {
namespace {

std::string text_of(const char* name) { return variable(name).value_or(""); }

int number_in(const char* name) { return std::atoi(text_of(name).c_str()); }

/// Ranks that are all on this host meet at a local socket named after their job.
Launcher on_one_host_if(bool one_host, Launcher launcher) {
  if (one_host) {
    launcher.rendezvous =
        fmt::format("@tutti-{}-{:x}", getuid(), detail::stable_hash(launcher.job));
  }
  return launcher;
}

/// `node[07-09,12],gpu3` begins with `node07`.
std::string first_host(std::string_view list) {
  std::string host;
  for (std::size_t i = 0; i < list.size() && list[i] != ','; ++i) {
    if (list[i] != '[') {
      host += list[i];
      continue;
    }
    host += list.substr(i + 1, list.find_first_of(",-]", i) - i - 1);
    i = std::min(list.find(']', i), list.size());
  }
  return host;
}

Launcher torchrun() {
  Launcher launcher{"RANK", "WORLD_SIZE",
                    fmt::format("torch-{}-{}-{}", text_of("TORCHELASTIC_RUN_ID"),
                                text_of("MASTER_PORT"), text_of("TORCHELASTIC_RESTART_COUNT"))};
  if (const auto host = variable("MASTER_ADDR"); host && variable("MASTER_PORT")) {
    // PyTorch's own store has MASTER_PORT.
    const bool v6 = host->find(':') != std::string::npos && !host->starts_with('[');
    launcher.rendezvous =
        fmt::format("{}:{}", v6 ? "[" + *host + "]" : *host, number_in("MASTER_PORT") + 1);
  }
  return on_one_host_if(variable("LOCAL_WORLD_SIZE") == variable("WORLD_SIZE"), launcher);
}

Launcher open_mpi() {
  return on_one_host_if(
      variable("OMPI_COMM_WORLD_LOCAL_SIZE") == variable("OMPI_COMM_WORLD_SIZE"),
      {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE",
       "ompi-" + variable("PMIX_NAMESPACE").value_or(text_of("OMPI_MCA_ess_base_jobid")), "",
       true});
}

// Hydra names no job, but on one host all its ranks have a socket to the same process.
Launcher hydra() {
  Launcher launcher{"PMI_RANK", "PMI_SIZE", "", "", true};
  if (variable("MPI_LOCALNRANKS") != variable("PMI_SIZE")) return launcher;
  ucred proxy{.pid = getppid(), .uid = 0, .gid = 0};
  socklen_t size = sizeof proxy;
  if (variable("PMI_FD")) getsockopt(number_in("PMI_FD"), SOL_SOCKET, SO_PEERCRED, &proxy, &size);
  launcher.job = fmt::format("hydra-{}", proxy.pid);
  return on_one_host_if(true, launcher);
}

Launcher srun() {
  Launcher launcher{"SLURM_PROCID", "SLURM_STEP_NUM_TASKS",
                    fmt::format("slurm-{}.{}", text_of("SLURM_JOB_ID"), text_of("SLURM_STEP_ID"))};
  if (const auto hosts = variable("SLURM_STEP_NODELIST")) {
    // Below the ports that Linux hands out by itself.
    const std::uint64_t port = 20000 + (detail::stable_hash(launcher.job) % 10000);
    launcher.rendezvous = fmt::format("{}:{}", first_host(*hosts), port);
  }
  return on_one_host_if(variable("SLURM_STEP_NUM_NODES") == "1", launcher);
}

}  // namespace

std::optional<std::string> variable(const char* name) {
  const char* value = std::getenv(name);
  const std::string_view text = detail::trim(value == nullptr ? "" : value);
  return text.empty() ? std::nullopt : std::optional{std::string{text}};
}

std::optional<Launcher> find_launcher() {
  if (variable("RANK") && variable("WORLD_SIZE")) return torchrun();
  if (variable("OMPI_COMM_WORLD_RANK")) return open_mpi();
  if (variable("PMI_RANK") && variable("MPI_LOCALNRANKS")) return hydra();
  // A batch script has SLURM_PROCID too, but is not a step of several tasks.
  if (variable("SLURM_PROCID") && variable("SLURM_STEP_NUM_TASKS")) return srun();
  if (variable("PMI_RANK")) return Launcher{"PMI_RANK", "PMI_SIZE"};
  return std::nullopt;
}

}  // namespace tutti::real

#include "real/job/launchers.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstdlib>
#include <tutti/error.hpp>

#include "algorithms/base/text.hpp"
#include "real/job/slurm.hpp"
#include "real/net/address.hpp"
#include "real/net/descriptor.hpp"

namespace tutti::real {
namespace {

using detail::variable;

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

Launcher torchrun() {
  // Agents count their restarts each for itself, so TORCHELASTIC_RESTART_COUNT is no part of the
  // id.
  Launcher launcher{
      "RANK", "WORLD_SIZE",
      fmt::format("torch-{}-{}", text_of("TORCHELASTIC_RUN_ID"), text_of("MASTER_PORT"))};
  if (const auto host = variable("MASTER_ADDR"); host && variable("MASTER_PORT")) {
    // PyTorch's own store has MASTER_PORT.
    const int port = number_in("MASTER_PORT");
    launcher.rendezvous =
        join_address({*host, static_cast<std::uint16_t>(port < UINT16_MAX ? port + 1 : port - 1)});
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
    launcher.rendezvous = join_address({first_node(*hosts), port_derived_from(launcher.job)});
    // With some distributions, rank 0 is on another node.
    if (variable("SLURMD_NODENAME") && variable("SLURM_LOCALID"))
      launcher.serves =
          variable("SLURMD_NODENAME") == first_node(*hosts) && variable("SLURM_LOCALID") == "0";
  }
  launcher.is_srun = true;
  return on_one_host_if(variable("SLURM_STEP_NUM_NODES") == "1", launcher);
}

// The shell of `srun --pty bash` is a task, but what is typed there gets a process group of its
// own.
bool is_typed_into_a_task() {
  if (!variable("SLURM_PTY_PORT") || !variable("SLURM_TASK_PID")) return false;
  const Descriptor terminal{open("/dev/tty", O_RDONLY | O_CLOEXEC)};
  return terminal && getpgid(number_in("SLURM_TASK_PID")) != getpgrp();
}

// Such a launcher gives the rank and the size only to the MPI library that it belongs to.
void refuse_silent_launchers(bool in_slurm_step) {
  const bool pmi_port = variable("PMI_PORT") && variable("PMI_ID") && !variable("PMI_RANK");
  const bool pmix = variable("PMIX_RANK") &&
                    (variable("PRTE_LAUNCHED") || (!in_slurm_step && variable("PMIX_RANK") != "0"));
  if (!pmi_port && !pmix) return;
  throw InputError(fmt::format(
      "{} is set, but that launcher does not say how many ranks there are; use {}, or set "
      "TUTTI_RANK, TUTTI_SIZE and TUTTI_RENDEZVOUS",
      pmi_port ? "PMI_PORT" : "PMIX_RANK", pmi_port ? "mpiexec without -pmi-port" : "mpirun"));
}

std::optional<Launcher> find_mpirun_or_srun(bool over_mpi) {
  if (variable("OMPI_COMM_WORLD_RANK")) return open_mpi();
  if (variable("PMI_RANK") && variable("MPI_LOCALNRANKS")) return hydra();
  // A batch script has SLURM_PROCID too, but is not a step of several tasks.
  const bool in_slurm_step = variable("SLURM_PROCID") && variable("SLURM_STEP_NUM_TASKS");
  if (!over_mpi) refuse_silent_launchers(in_slurm_step);
  if (in_slurm_step) return is_typed_into_a_task() ? std::nullopt : std::optional{srun()};
  if (variable("PMI_RANK")) return Launcher{"PMI_RANK", "PMI_SIZE"};
  return std::nullopt;
}

}  // namespace

std::optional<Launcher> find_launcher(bool over_mpi) {
  if (!variable("RANK") || !variable("WORLD_SIZE")) return find_mpirun_or_srun(over_mpi);
  // Container images and shell profiles set these two for programs that run alone.
  if (variable("WORLD_SIZE") == "1" && !variable("TORCHELASTIC_RUN_ID")) {
    const std::optional<Launcher> other = find_mpirun_or_srun(over_mpi);
    if (other && over_mpi) return other;
    if (other && number_in(other->size_variable) > 1) {
      throw InputError(
          fmt::format("WORLD_SIZE is 1, but {} is {}; unset RANK and WORLD_SIZE for one job, or "
                      "set TUTTI_SIZE=1 for a job in each process",
                      other->size_variable, text_of(other->size_variable)));
    }
  }
  return torchrun();
}

}  // namespace tutti::real

// Decides who serves an intercepted call, and counts.
#pragma once

#include <exception>
#include <tutti/basic_communicator.hpp>

#include "real/common/settings.hpp"
#include "real/mpi/library.hpp"
#include "real/preload/collectives.hpp"

namespace tutti::preload {

/// Ends the process, with the reason, if the program uses another MPI than this library.
void require_same_mpi();

/// From the environment, read once.
const real::Settings& settings();

/// The counterpart of `comm`, made by all its ranks on first use; null if MPI is to serve it.
const Counterpart* counterpart_of(MPI_Comm comm);

/// Counts a call of the MPI function `name` for TUTTI_LOG.
void count_call(const char* name, bool handled);

/// From now on MPI serves every call. Prints the summary, if TUTTI_LOG asks for it.
void retire();

/// Returns `serve(counterpart)`, and counts the call. An error goes to the communicator's handler
/// first.
template <class Serve>
Outcome outcome_of(const char* name, MPI_Comm comm, Serve serve) {
  Outcome code;
  try {
    if (const Counterpart* ranks = counterpart_of(comm)) code = serve(*ranks);
    count_call(name, code.has_value());
  } catch (const std::exception& error) {
    mpi::abort_job(1, error.what());
  }
  if (code && *code != MPI_SUCCESS) TUTTI_PMPI(Comm_call_errhandler)(comm, *code);
  return code;
}

}  // namespace tutti::preload

// Decides who serves an intercepted call, and counts.
#pragma once

#include <exception>
#include <tutti/basic_communicator.hpp>

#include "real/mpi/library.hpp"
#include "real/preload/collectives.hpp"

namespace tutti::preload {

/// tutti's twin of `comm`, made by all its ranks on first use; null if MPI is to serve it.
const BasicCommunicator* twin_of(MPI_Comm comm);

void count_call(bool handled);

/// From now on MPI serves every call. Prints the summary, if TUTTI_LOG asks for it.
void retire();

/// What `serve(twin)` made of the call. An error goes to the communicator's handler first.
template <class Serve>
Outcome outcome_of(MPI_Comm comm, Serve serve) {
  Outcome code;
  try {
    if (const BasicCommunicator* twin = twin_of(comm)) code = serve(*twin);
    count_call(code.has_value());
  } catch (const std::exception& error) {
    mpi::abort_job(1, error.what());
  }
  if (code && *code != MPI_SUCCESS) TUTTI_PMPI(Comm_call_errhandler)(comm, *code);
  return code;
}

}  // namespace tutti::preload

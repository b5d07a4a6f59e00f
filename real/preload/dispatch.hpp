// Decides who serves an intercepted call, and counts.
#pragma once

#include <exception>
#include <tutti/basic_communicator.hpp>

#include "real/mpi/library.hpp"

namespace tutti::preload {

/// tutti's twin of `comm`, made by all its ranks on first use; null if MPI is to serve it.
const BasicCommunicator* twin_of(MPI_Comm comm);

void count_call(bool handled);

/// From now on MPI serves every call. Prints the summary, if TUTTI_LOG asks for it.
void retire();

/// Whether `serve(twin)` made the call. It may give false only if it does on all ranks, or if the
/// arguments are invalid, which MPI then reports in its own way.
template <class Serve>
bool handled(MPI_Comm comm, Serve serve) noexcept {
  try {
    const BasicCommunicator* twin = twin_of(comm);
    const bool served = twin != nullptr && serve(*twin);
    count_call(served);
    return served;
  } catch (const std::exception& error) {
    mpi::abort_job(1, error.what());
  }
}

}  // namespace tutti::preload

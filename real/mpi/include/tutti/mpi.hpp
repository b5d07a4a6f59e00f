// For programs that use MPI themselves. CMake: tutti::mpi.
#pragma once

#include <mpi.h>

#include <tutti/tutti.hpp>

namespace tutti {

/// A communicator with the ranks of `comm`, whose messages go through MPI and never meet the
/// application's. All ranks of `comm` call this together, between MPI_Init and MPI_Finalize.
///
/// Destroying the last copy is collective, like MPI_Comm_free; it may also follow MPI_Finalize.
/// MPI cannot cancel a send, so an error in mid-call prints its message and aborts the job.
Communicator from_mpi(MPI_Comm comm);

}  // namespace tutti

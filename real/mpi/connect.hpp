#pragma once

#include <mpi.h>

#include "real/common/settings.hpp"

namespace tutti::mpi {

/// See MpiEndpoint.
enum class Watch : std::uint8_t { off, on };

/// Does what from_mpi does.
Communicator wrap(MPI_Comm comm, const real::Settings& settings, Watch watch = Watch::on);

/// For attributes that a duplicate of their communicator must not get.
int never_copy(MPI_Comm comm, int key, void* extra, void* value, void* copy, int* copied);

}  // namespace tutti::mpi

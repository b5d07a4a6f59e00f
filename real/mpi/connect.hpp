#pragma once

#include <mpi.h>

#include "real/common/settings.hpp"

namespace tutti::mpi {

/// The preload library's communicators share memory within a host, unless the transport is `mpi`.
/// They are not watchful: applications count on MPI_Comm_free not to wait for other ranks.
enum class Purpose : std::uint8_t { program, preload };

/// As from_mpi, with these settings and without recording.
Communicator wrap(MPI_Comm comm, const real::Settings& settings,
                  Purpose purpose = Purpose::program);

/// For attributes that a duplicate of their communicator must not get.
int never_copy(MPI_Comm comm, int key, void* extra, void* value, void* copy, int* copied);

}  // namespace tutti::mpi

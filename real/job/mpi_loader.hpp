// Transport `mpi` lives in a library of its own, so that tutti::real links no MPI.
#pragma once

#include "real/common/settings.hpp"

namespace tutti::real {

/// Loads that library and joins MPI_COMM_WORLD. Throws InputError if it is not installed.
Communicator connect_over_mpi(const Settings& settings);

}  // namespace tutti::real

/// What the library exports.
extern "C" void tutti_connect_mpi(const tutti::real::Settings& settings,
                                  std::optional<tutti::Communicator>& world);

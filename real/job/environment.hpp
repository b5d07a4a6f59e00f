// Settings from the options, the environment and other people's launchers.
#pragma once

#include "real/common/settings.hpp"

namespace tutti::real {

/// A `tuning` takes the place of TUTTI_TUNING. Throws InputError, naming the variable.
Settings read_settings(const ConnectOptions& options = {},
                       std::shared_ptr<const selection::Tuning> tuning = {});

/// The same without what differs between ranks or hosts, which a launcher cannot check.
Settings read_job_wide_settings(const ConnectOptions& options,
                                std::shared_ptr<const selection::Tuning> tuning);

/// The same for ranks that MPI has brought together already, whatever started them.
Settings read_settings_within_mpi();

/// As tutti::connect.
Communicator connect(const Settings& settings);

}  // namespace tutti::real

// Settings from the options, the environment and other people's launchers.
#pragma once

#include "real/common/settings.hpp"

namespace tutti::real {

/// What `--transport` and TUTTI_TRANSPORT accept.
std::vector<std::string_view> transport_names();
/// Returns the name in its standard spelling. Throws InputError.
std::string parse_transport(const std::string& text);

/// A `tuning` takes the place of TUTTI_TUNING. Throws InputError, naming the variable.
Settings read_settings(const ConnectOptions& options = {},
                       std::shared_ptr<const selection::Tuning> tuning = {});

/// Reads only the settings that all ranks and hosts share, which a launcher can check.
Settings read_job_wide_settings(const ConnectOptions& options,
                                std::shared_ptr<const selection::Tuning> tuning);

/// Reads the settings of ranks that MPI has brought together already, and ignores their launcher.
Settings read_settings_within_mpi();

/// As tutti::connect.
Communicator connect(const Settings& settings);

}  // namespace tutti::real

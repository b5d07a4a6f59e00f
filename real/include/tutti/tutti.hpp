// What a program that runs as a real job includes.
#pragma once

#include <optional>
#include <string>
#include <tutti/communicator.hpp>
#include <tutti/error.hpp>

namespace tutti {

/// How a rank joins its job. Whatever is left out comes from the variable named beside it.
struct ConnectOptions {
  std::optional<Rank> rank{};               ///< TUTTI_RANK
  std::optional<Rank> size{};               ///< TUTTI_SIZE
  std::optional<std::string> rendezvous{};  ///< TUTTI_RENDEZVOUS: `host:port`
  std::optional<std::string> job{};         ///< TUTTI_JOB
  std::optional<std::string> token{};       ///< TUTTI_TOKEN
  std::optional<std::string> transport{};   ///< TUTTI_TRANSPORT: `auto`, `tcp`, `shm` or `mpi`
  std::optional<std::string> interface{};   ///< TUTTI_INTERFACE: as `eth0` or `eth0,eth1`
  std::optional<std::string> location{};    ///< TUTTI_LOCATION: `pod1.leaf3.node17`
  std::optional<Seconds> timeout{};         ///< TUTTI_TIMEOUT: for the start, and for silence
  std::optional<bool> strict{};             ///< TUTTI_STRICT: compare calls before making them
  /// TUTTI_PROGRESS: `call`, or `thread` for a thread that moves calls on while the program
  /// computes
  std::optional<std::string> progress{};
  std::optional<bool> encrypt{};  ///< TUTTI_ENCRYPT: whether data that leaves a host is encrypted
};

/// Joins the job that the environment describes, and returns once all its ranks have. With no
/// launcher that is a job of one rank. The rank leaves when its last communicator is destroyed.
/// Throws InputError for a bad setting, and CommunicationError if the ranks do not meet.
Communicator connect(const ConnectOptions& options = {});

}  // namespace tutti

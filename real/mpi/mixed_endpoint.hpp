// tutti's own shared memory within a host, and MPI between hosts.
#pragma once

#include "real/mpi/endpoint.hpp"
#include "real/mpi/host_memory.hpp"
#include "real/wire/peers.hpp"

namespace tutti::mpi {

class MixedEndpoint final : public MpiEndpoint {
 public:
  /// All ranks of `comm` make theirs together. It is not watchful.
  MixedEndpoint(MPI_Comm comm, real::Roster roster, std::vector<std::string> hosts,
                const real::Settings& settings);

  void begin(const detail::Call& call) override;
  void post(detail::Operation& operation) override;
  void progress(bool wait) override;
  void detach(detail::Operation& operation) noexcept override;

 private:
  real::Peer& meet(Rank rank);

  real::Roster roster_;
  HostMemory memory_;
  real::Peers neighbours_{*this, roster_};
  bool says_links_;
  bool call_uses_mpi_ = false;
};

}  // namespace tutti::mpi

// A cluster as a real kernel network: a namespace for each host, a bridge for each switch and a
// shaped pair of virtual interfaces for each cable. It lasts until its descriptors are closed.
#pragma once

#include "real/launch/launcher.hpp"
#include "real/launch/process.hpp"
#include "scenarios/measure/emulation/wiring.hpp"

namespace tutti::scenarios {

class EmulatedNetwork {
 public:
  /// Moves this process permanently into the namespace of the switches. The process must have no
  /// other thread. Throws Error if the kernel does not allow namespaces.
  explicit EmulatedNetwork(Wiring wiring);

  /// Puts the ranks of `plan` on their hosts. The plan must not outlive this network.
  void place_ranks(launch::LaunchPlan& plan, const topology::Placement& placement) const;

  /// The same, but Open MPI's mpirun starts them.
  void place_ranks_with_mpirun(launch::LaunchPlan& plan, const topology::Placement& placement);

  /// A path, for other processes, to a file in memory with this content.
  std::string publish(std::string_view content);

 private:
  struct Namespaces {
    launch::Descriptor network;
    launch::Descriptor name;

    static Namespaces current();
    void enter() const;
  };

  Wiring wiring_;
  std::map<topology::HostId, Namespaces> hosts_;
  std::vector<launch::Descriptor> published_;
};

}  // namespace tutti::scenarios

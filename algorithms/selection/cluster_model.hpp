// A cluster file as the model of a real job. Reading one takes tutti::topology, which jobs load
// only when they need it.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <tutti/group.hpp>
#include <vector>

namespace tutti::selection {

class ClusterModel {
 public:
  virtual ~ClusterModel() = default;

  /// Equal for descriptions of the same cluster, however they are written.
  virtual std::uint64_t digest() const = 0;

  /// The job with its place on the cluster, given each rank's host name. If the cluster names none
  /// of them, its first hosts stand in. Throws InputError if the job does not fit.
  virtual std::shared_ptr<const Group> place(const Hierarchy& hierarchy,
                                             std::span<const std::string> hosts) const = 0;
};

}  // namespace tutti::selection

/// What that library exports. Throws InputError.
extern "C" void tutti_load_cluster_model(
    const std::string& description, const std::vector<std::string>& overrides,
    std::shared_ptr<const tutti::selection::ClusterModel>& model);

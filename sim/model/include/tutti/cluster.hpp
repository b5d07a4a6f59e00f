#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tutti/slice.hpp>
#include <tutti/units.hpp>
#include <vector>

namespace tutti {

namespace topology {
class Topology;
}

/// Hosts, switches, cables and routes. It never changes, and is cheap to copy.
class Cluster {
 public:
  /// From a file, or from `KIND:key=value,key=value`. Each override is `key=value`.
  /// Throws InputError.
  explicit Cluster(std::string_view description, const std::vector<std::string>& overrides = {});
  explicit Cluster(std::shared_ptr<const topology::Topology> topology)
      : topology_(std::move(topology)) {}

  std::size_t hosts() const;
  std::size_t adapters() const;
  std::size_t switches() const;
  std::size_t cables() const;
  std::size_t gpus() const;
  /// Of its switches, cables and adapters, failed ones too. Nothing if it has no `price` keys.
  std::optional<double> cost() const;

  /// For tutti's own components.
  const topology::Topology& topology() const { return *topology_; }

 private:
  std::shared_ptr<const topology::Topology> topology_;
};

/// A rank that is behind the others.
struct Straggler {
  Rank rank = 0;
  Seconds delay{};      ///< it starts this much later
  double slowdown = 1;  ///< its declared compute time is multiplied by this
};

/// How ranks are laid on a cluster.
struct Job {
  Rank ranks = 0;                   ///< 0 uses every host
  Rank ranks_per_host = 0;          ///< 0 is one for each GPU, or one where there are none
  std::string placement = "block";  ///< block, cyclic, scattered, random, compact, or a hostfile
  std::uint64_t seed = 1;
  std::vector<Straggler> stragglers{};
  std::string hosts{};  ///< only these, in this order, as Slurm lists them: `node[001-016,040]`
};

}  // namespace tutti

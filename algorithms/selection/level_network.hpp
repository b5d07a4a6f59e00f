// The model of a job that has no cluster file: its hierarchy, its transports and its adapters.
#pragma once

#include <string>

#include "algorithms/selection/network.hpp"

namespace tutti::selection {

/// The costs of shared memory, or of the network.
struct Medium {
  Seconds latency;
  Seconds overhead;     ///< at each end
  Bandwidth copy_rate;  ///< at which the processor at each end moves the bytes
  /// A longer message has left the cache by the time that it is combined.
  Bytes cache{256 << 10};
};

/// A server of the 2020s on a fast network that bypasses the kernel.
inline constexpr Medium typical_memory{{200e-9}, {250e-9}, {20e9}};
inline constexpr Medium typical_network{{2e-6}, {250e-9}, {100e9}};
inline constexpr Bandwidth typical_adapter{12.5e9};

struct Site {
  int machine = 0;  ///< equal for ranks that reach each other without an adapter
  Bandwidth adapter;
};

class LevelNetwork final : public Network {
 public:
  /// With the typical values.
  explicit LevelNetwork(const Hierarchy& hierarchy);
  /// With a site for each rank.
  LevelNetwork(Hierarchy hierarchy, std::vector<Site> sites, Medium local, Medium remote,
               std::string source);

  void route(std::span<const Flow> flows, FlowOptions options, Routes& routes) const override;
  std::size_t links() const override { return links_.size(); }
  LinkCost link(std::uint32_t id) const override { return links_[id]; }
  Costs costs(Bytes message, bool through_memory) const override;
  Seconds copy_time(Bytes size) const override;
  bool is_uneven() const override { return is_uneven_; }
  std::string_view source() const override { return source_; }

 private:
  Hierarchy hierarchy_;
  std::vector<Site> sites_;
  Medium local_;
  Medium remote_;
  std::string source_;
  bool is_uneven_;
  std::vector<LinkCost> links_;        // each rank's processor, then two for each domain
  std::vector<std::uint32_t> firsts_;  // by level, in `links_`
};

}  // namespace tutti::selection

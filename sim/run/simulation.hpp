// The simulator as an endpoint: it hands each operation of a rank to the part that times it.
#pragma once

#include "sim/run/transfers.hpp"

namespace tutti::sim {

/// Without a cost, a loop that polls would never see time pass.
inline constexpr Seconds time_of_a_poll{100e-9};

/// How much a simulation has done so far.
struct Tally {
  std::uint64_t messages = 0;
  std::uint64_t copies = 0;  ///< local operations
  double represented = 0;    ///< the number of messages that the simulated ones stand for
  double progress = 0;  ///< as `represented`, but half is counted on sending and half on arrival
  double steps = 0;     ///< of a plan, on all simulated ranks together
  double steps_done = 0;
  bool sampled = false;      ///< some message stands for others of its own rank
  bool eager_steps = false;  ///< a sampled step that waits for arrivals sent an eager message
};

class Simulation {
 public:
  struct Settings {
    /// Ranks are actors that hold real data, not coroutines that name sizes.
    bool with_actors = false;
    bool trace = false;
    bool bypass = true;                   ///< see Allocation
    TimeGrid* grid = nullptr;             ///< see Sharing
    std::size_t lasting_connections = 0;  ///< see Matcher
    /// Called every few hundred operations. It may throw, to end the simulation.
    std::function<void(const Tally&)> on_progress{};
  };

  /// `locations`, by rank, must outlive it. Only the first rank of each class gets an endpoint.
  Simulation(const Cluster& cluster, std::span<const topology::RankLocation> locations,
             Settings settings, Folding classes = {});
  Simulation(const Simulation&) = delete;
  Simulation& operator=(const Simulation&) = delete;

  /// See Matcher.
  std::string describe_unmatched() const { return transfers.matcher().describe_unmatched(); }
  /// Throws CommunicationError if a message or a receive is left over.
  void check_all_received() const;

  const topology::CostModel host_costs;
  const Folding folding;
  Engine engine;
  Sharing sharing;
  Scheduler scheduler;
  Fabric fabric;
  Transfers transfers;
  Tally tally;

 private:
  friend class SimulatedEndpoint;

  void count(std::uint64_t& counter);

  Settings settings_;
  std::uint64_t deliveries_ = 0;
  const CallModel plain_call_{&host_costs};
};

/// A rank in a simulation. The `state` of its Calls is a CallModel, or null for the host's costs.
/// A subclass decides how the rank is resumed, and whether it has memory.
class SimulatedEndpoint : public ScheduledRank {
 public:
  SimulatedEndpoint(Simulation& simulation, Rank rank);

  void begin(const detail::Call& call) override;
  void post(detail::Operation& operation) override;
  void post_local(detail::Operation& operation) override;
  void detach(detail::Operation& operation) noexcept override;
  bool test(detail::Operation& operation) override { return operation.done; }
  Seconds now() final { return scheduler().now(); }

  Rank rank() const { return rank_; }

 protected:
  Simulation& simulation() const { return *simulation_; }
  Scheduler& scheduler() const { return simulation_->scheduler; }

 private:
  const CallModel& model_of(const detail::Call& call) const;

  Rank rank_;
  std::uint32_t class_size_;
  Simulation* simulation_;
};

}  // namespace tutti::sim

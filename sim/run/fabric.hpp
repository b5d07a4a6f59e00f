// The resources that flows use (links, memories and the ranks' copy rates), and which of those
// flows SimGrid has to see.
//
// A flow is a list of (resource, coefficient): at rate r, it takes coefficient × r of each
// resource. Its peak rate is the highest that every resource allows it alone. While a resource can
// carry the peak rates of all its flows together, it slows none of them. A flow whose resources are
// all like that bypasses SimGrid, and is only a timer. Once one of them is asked for more, its
// flows go to SimGrid with the bytes that they have left.
//
// Where ranks are folded, a flow stands for those of its sender's whole class. It uses the first
// link of each class of links, with the number of those flows on that link as its coefficient.
#pragma once

#include <memory>
#include <span>
#include <tutti/prediction.hpp>
#include <vector>

#include "sim/engine/engine.hpp"
#include "sim/model/balancer.hpp"
#include "sim/model/network.hpp"
#include "sim/model/route.hpp"
#include "sim/run/folding.hpp"

namespace tutti::sim {

/// What the flows of a simulation have carried.
struct CarriedTraffic {
  std::vector<double> link_bytes;   ///< by LinkId
  std::vector<float> link_seconds;  ///< by LinkId: how long the link was busy
  std::vector<double> host_bytes;   ///< by HostId: through the host's memory
  Bottleneck bottleneck;
};

class Fabric final : private Event {
  struct ResourceState;
  class FlowState;

  struct Usage {
    ResourceState* resource = nullptr;
    FlowState* flow = nullptr;
    Usage* next_bypassing = nullptr;  // of the same resource
    double coefficient = 0;           // a whole number, as SimGrid needs
  };

  // It is used again for each message, one at a time.
  class FlowState {
    friend class Fabric;
    struct End final : Event {
      FlowState* flow = nullptr;
      void happen() override;
    };

    std::vector<Usage> usages_;
    Seconds latency_;
    double peak_rate_ = 0;
    std::uint32_t class_size_ = 1;

    Event* done_ = nullptr;
    Seconds timer_due_;
    bool bypassing_ = false;
    bool left_early_ = false;  // it gave up its resources just before its timer was due
    // A flow that goes to SimGrid keeps its timer, which can only be the earlier of the two ends.
    std::uint8_t ends_awaited_ = 0;
    End timer_;
    End simgrid_end_;
  };

  // A message that is striped or routed adaptively is several flows, each with its own fair share.
  struct Branches final : Event {
    Fabric* fabric = nullptr;
    topology::Route route;
    std::vector<FlowState> flows;
    std::size_t flowing = 0;
    Event* done = nullptr;
    void happen() override;
  };

 public:
  /// The path from one rank to another. It carries one message at a time, and must not move in
  /// memory meanwhile.
  class MessagePath {
   public:
    Seconds latency() const { return flow_.latency_; }
    topology::Route::Medium medium() const { return medium_; }

   private:
    friend class Fabric;
    FlowState flow_;
    topology::Route::Medium medium_{};
    std::unique_ptr<Branches> branches_;
  };

  struct Load {
    double bytes = 0;
    double counted_bytes = 0;  ///< by which the totals grow, for the sender's whole class
    double efficiency = 1;     ///< the resources carry the bytes divided by this
    /// By LinkId, or null: a further total to which the counted bytes over the efficiency are
    /// added.
    std::vector<double>* work = nullptr;
  };

  /// Without `bypass`, all flows go to SimGrid. Tests use that as the reference.
  Fabric(const Cluster& cluster, std::span<const topology::RankLocation> locations,
         const Folding& folding, bool bypass);

  /// Throws InputError if there is no route.
  void route(Rank from, Rank to, topology::RouteOptions options, MessagePath& path);

  /// Starts a message's flows, after which `done` happens; or returns false if they take no time.
  bool start(MessagePath& path, const Load& load, Event& done);

  /// How many flows have met on a resource that could not carry them all.
  std::uint64_t contended_flows() const { return contended_flows_; }
  CarriedTraffic carried() const;
  /// The shared link or memory that is busy for longest with this total of Load::work.
  Bottleneck bottleneck(std::span<const double> work) const;

 private:
  struct ResourceState {
    double rate = 0;      // 0 until it is first used
    double capacity = 0;  // infinite where every flow has the whole rate
    double demand = 0;    // of its flows at their peak rates
    double bytes = 0;
    double work = 0;  // the bytes over their efficiency
    Usage* first_bypassing = nullptr;
    Seconds latency;
    std::size_t last_usage = 0;  // its index in the flow that was last given this resource
  };

  struct JoiningFlow {
    FlowState* flow;
    double bytes;
    Seconds since;
  };

  void assign_links(FlowState& flow, std::span<const topology::LinkId> links);
  static void add_usage(FlowState& flow, ResourceState& resource, double coefficient);
  bool start_flow(FlowState& flow, const Load& load, Event& done);
  void hand_over_flows_of(ResourceState& resource);
  void hand_over(FlowState& flow, double bytes);
  /// A tick of the grid, at which flows that began since the last one go to SimGrid.
  void happen() override;
  void start_in_simgrid(const JoiningFlow& joining);
  static void end_bypass(FlowState& flow);
  static void withdraw_demand(const FlowState& flow);

  Engine& engine_ = Engine::instance();
  const Cluster& cluster_;
  std::span<const topology::RankLocation> locations_;
  const Folding& folding_;
  bool bypass_;
  std::size_t first_copier_;
  std::vector<ResourceState> resources_;  // by LinkId, and then each rank's copying
  topology::Balancer balancer_;
  std::uint64_t contended_flows_ = 0;
  std::vector<JoiningFlow> joining_;
  topology::Route route_;
  std::vector<Engine::Resource*> simgrid_path_;
};

}  // namespace tutti::sim

// Turns messages into flows over resources (links, memories and the ranks' copy rates), and counts
// what each resource carries.
//
// Where ranks are folded, a flow stands for those of its sender's whole class. It uses the first
// link of each class of links, with the number of those flows on that link as its coefficient.
#pragma once

#include <deque>
#include <memory>
#include <span>
#include <tutti/prediction.hpp>
#include <vector>

#include "sim/engine/sharing.hpp"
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

class Fabric {
  // A path reuses its flow for one message after another.
  struct FlowState : Sharing::Flow {
    Seconds latency;
    std::uint32_t class_size = 1;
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
    Seconds latency() const { return flow_.latency; }
    topology::Route::Medium medium() const { return medium_; }
    void prefetch() const { flow_.prefetch(1); }

   private:
    friend class Fabric;
    FlowState flow_;
    topology::Route::Medium medium_{};
    std::unique_ptr<Branches> branches_;
  };

  struct Load {
    double bytes = 0;
    double counted_bytes = 0;  ///< added to the totals, for the sender's whole class
    double efficiency = 1;     ///< the resources carry the bytes divided by this
    /// Null, or a further total by LinkId, which grows by counted_bytes / efficiency.
    std::vector<double>* work = nullptr;
  };

  Fabric(const Cluster& cluster, std::span<const topology::RankLocation> locations,
         const Folding& folding, Sharing& sharing);

  /// Throws InputError if there is no route.
  void route(Rank from, Rank to, topology::RouteOptions options, MessagePath& path);

  /// Starts a message's flows, after which `done` happens; or returns false if they take no time.
  bool start(MessagePath& path, const Load& load, Event& done);

  CarriedTraffic carried() const;
  /// The shared link or memory that is busy for longest with this total of Load::work.
  Bottleneck bottleneck(std::span<const double> work) const;

 private:
  struct ResourceState : Allocation::Resource {
    double bytes = 0;
    double work = 0;  // the bytes over their efficiency
    double rate = 0;
    Seconds latency;
    std::uint32_t id = 0;
    std::uint32_t last_usage = 0;  // its index in the flow that was last given this resource
  };

  ResourceState& add_resource(std::size_t id, Bandwidth rate, bool shared, Seconds latency);
  void assign_links(FlowState& flow, std::span<const topology::LinkId> links);
  static void add_usage(FlowState& flow, ResourceState& resource, double coefficient);
  bool start_flow(FlowState& flow, const Load& load, Event& done);

  const Cluster& cluster_;
  std::span<const topology::RankLocation> locations_;
  const Folding& folding_;
  Sharing& sharing_;
  std::size_t first_copier_;
  std::deque<ResourceState> used_resources_;
  // By LinkId, followed by each rank's copy rate. An entry is null until it is used.
  std::vector<ResourceState*> resources_;
  topology::Balancer balancer_;
  topology::Route route_;
};

}  // namespace tutti::sim

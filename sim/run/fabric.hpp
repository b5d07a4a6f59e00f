// The links and memories that flows use, and which of those flows SimGrid has to see.
//
// A flow's peak rate is that of its slowest link. While the peak rates of a link's flows fit it
// together, it slows none of them. A flow whose links are all like that is only a timer. Once one
// of them is asked for more, its flows go to SimGrid with the bytes that they have left.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "sim/engine/engine.hpp"
#include "sim/model/balancer.hpp"
#include "sim/model/network.hpp"
#include "sim/model/route.hpp"
#include "sim/run/result.hpp"

namespace tutti::sim {

class Fabric final : private Event {
  struct Link;
  class Path;

  struct Hop {
    Link* link = nullptr;
    Path* path = nullptr;
    Hop* next_alone = nullptr;
  };

  // One sequence of links. It carries one flow at a time.
  class Path {
    friend class Fabric;
    struct End final : Event {
      Path* path = nullptr;
      void happen() override;
    };

    std::vector<Hop> hops_;
    Seconds latency_;
    double peak_rate_ = 0;

    Event* done_ = nullptr;
    Seconds end_alone_;
    bool alone_ = false;
    bool has_left_ = false;  // its links, ahead of its timer
    // A flow that goes to SimGrid keeps its timer, which can only be the earlier of the two.
    std::uint8_t ends_awaited_ = 0;
    End timer_;
    End shared_end_;
  };

  // The paths of a route that has several.
  struct Branches final : Event {
    Fabric* fabric = nullptr;
    topology::Route route;
    std::vector<Path> paths;
    std::size_t flowing = 0;
    Event* done = nullptr;
    void happen() override;
  };

 public:
  /// The way from one rank to another. It carries one message at a time, and must not move
  /// meanwhile.
  class Route {
   public:
    Seconds latency() const { return path_.latency_; }
    topology::Route::Medium medium() const { return medium_; }

   private:
    friend class Fabric;
    Path path_;
    topology::Route::Medium medium_{};
    std::unique_ptr<Branches> branches_;
  };

  struct Load {
    double bytes = 0;
    double counted_bytes = 0;  ///< by which the links' totals grow
    double efficiency = 1;     ///< the bytes occupy the links as if they were that many more
    std::vector<double>* work = nullptr;  ///< by LinkId: a further total of bytes over efficiency
  };

  /// Without `bypass`, all flows go to SimGrid.
  Fabric(const Cluster& cluster, std::span<const topology::RankLocation> locations, bool bypass);

  /// Throws InputError if there is no route.
  void route(Rank from, Rank to, topology::Way way, Route& route);

  /// Starts a message's flows, after which `done` happens; or returns false if they take no time.
  bool start(Route& route, const Load& load, Event& done);

  /// How many flows have met on a link that could not carry them all.
  std::uint64_t shared_flows() const { return shared_flows_; }
  void record_bytes(Result& result) const;
  /// The shared link that is busy for longest with this `work` of Loads.
  BusyLink busiest(std::span<const double> work) const;

 private:
  struct Link {
    double rate = 0;      // 0 until it is first used
    double capacity = 0;  // infinite where every flow has the whole rate
    double demand = 0;    // the sum of its flows' peak rates
    double bytes = 0;
    double work = 0;             // the bytes, over their efficiency
    Hop* first_alone = nullptr;  // of the flows that are timers
    Seconds latency;
  };

  struct Joining {
    Path* path;
    double bytes;
    Seconds since;
  };

  void lay(Path& path, std::span<const topology::LinkId> links);
  static void add_hop(Path& path, Link& link);
  bool start_flow(Path& path, const Load& load, Event& done);
  void hand_over_flows_of(Link& link);
  void share(Path& path, double bytes);
  /// A tick of the grid, at which flows that began since the last one go to SimGrid.
  void happen() override;
  void start_in_simgrid(const Joining& flow);
  static void unlist(Path& path);

  Engine& engine_ = Engine::instance();
  const Cluster& cluster_;
  std::span<const topology::RankLocation> locations_;
  bool bypass_;
  std::size_t first_copier_;
  std::vector<Link> links_;  // by LinkId, and then each rank's copying
  topology::Balancer balancer_;
  std::uint64_t shared_flows_ = 0;
  std::vector<Joining> joining_;
  topology::Route route_;
  std::vector<Engine::Resource*> resources_;
};

}  // namespace tutti::sim

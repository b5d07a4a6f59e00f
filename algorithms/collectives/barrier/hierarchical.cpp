// Hierarchical barrier: a barrier within every host, one among the hosts' leaders, and another
// within every host. Only one rank per host uses the network.
//
// Cost: that of its phases.
// Source: Luo et al., "HAN: a hierarchical autotuned collective communication framework", Cluster
// 2020.
#include "algorithms/collectives/parts/hierarchical.hpp"

namespace tutti {
namespace {

using enum Collective;

Task descend_barrier(Channel channel, Arguments arguments, parts::SegmentPath path) {
  const detail::Split* split = path.split(channel.group());
  if (split == nullptr) {
    co_await path.run(barrier, split, channel, arguments);
    co_return;
  }
  const parts::Level level{channel, *split, path, arguments.root};
  co_await path.run(barrier, split, level.local, arguments);
  if (level.leads()) co_await descend_barrier(level.across(), arguments, path);
  co_await path.run(barrier, split, level.local, arguments);
}

}  // namespace

namespace catalogue {
Algorithm barrier_hierarchical() {
  return parts::hierarchical_algorithm(barrier, parts::run_segments<descend_barrier>,
                                       "within hosts, across them, and within again",
                                       "2 barriers within + barrier across");
}
}  // namespace catalogue

}  // namespace tutti

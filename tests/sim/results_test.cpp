// Real data through the simulator, against the serial reference.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <tutti/registry.hpp>
#include <tutti/simulate.hpp>

#include "tests/support/reference.hpp"

namespace tutti::test {
namespace {

int between(int low, int high) { return *rc::gen::resize(100, rc::gen::inRange(low, high + 1)); }

std::string any_topology() {
  switch (between(0, 4)) {
    case 0: return fmt::format("switch:hosts={}", between(1, 9));
    case 1:
      return fmt::format("leaf-spine:leaves={},hosts_per_leaf={},spines={}", between(2, 4),
                         between(1, 3), between(1, 2));
    case 2: return "fat-tree:k=4";
    case 3: return fmt::format("torus:dims={}x{}", between(2, 4), between(2, 3));
    default:
      return fmt::format(
          "dragonfly:groups=3,routers_per_group=2,hosts_per_router={},global_links=1",
          between(1, 2));
  }
}

RC_GTEST_PROP(Results, EqualTheSerialReferenceOnAnyCluster, ()) {
  const std::string description = any_topology() + ",bandwidth=10Gbps,host.eager_limit=64B";
  const Cluster cluster{description};
  Job job{.ranks_per_host = between(1, 3),
          .placement = *rc::gen::element<std::string>("block", "cyclic", "scattered", "random"),
          .seed = *rc::gen::arbitrary<std::uint8_t>()};
  job.ranks = between(1, std::min(17, static_cast<int>(cluster.hosts()) * job.ranks_per_host));
  const Collective collective =
      *rc::gen::element(Collective::allreduce, *rc::gen::elementOf(all_collectives));
  const Check what{
      .collective = collective,
      .count = static_cast<std::size_t>(between(0, 40)),
      .root = between(0, job.ranks - 1),
      .in_place = *rc::gen::arbitrary<bool>(),
      .uneven = has_blocks(collective) && *rc::gen::arbitrary<bool>(),
      .values = *rc::gen::element(Values::sums, Values::ordered, Values::strings, Values::bags)};
  RC_LOG() << description << ", " << job.ranks << " ranks, " << job.placement << ": "
           << describe(what);

  const auto run = simulate(cluster, job, [&](Communicator& world) {
    std::string wrong;
    for (const Algorithm* algorithm : algorithms_for(collective)) {
      Check each = what;
      each.algorithm = algorithm->name;
      if (can_serve(world, each)) wrong += check(world, each);
    }
    return wrong;
  });
  RC_ASSERT(run.results == std::vector<std::string>(job.ranks));
}

}  // namespace
}  // namespace tutti::test

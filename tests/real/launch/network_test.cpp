// Jobs across network namespaces. All of them live in a namespace that the test made.
#include <fmt/core.h>

#include <tutti/error.hpp>

#include "scenarios/present/emulation.hpp"
#include "sim/formats/job.hpp"
#include "tests/real/launch/jobs.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/sanitized.hpp"

namespace tutti::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr auto two_leaves = "leaf-spine:leaves=2,hosts_per_leaf=2,spines=1,bandwidth=20Mbps";

class Namespaces : public testing::Test {
 protected:
  void SetUp() override {
    static const Outcome probe = shell(
        "PATH=$PATH:/usr/sbin unshare -Urn sh -c 'ip link add v0 type veth peer name v1 && "
        "ip link add s0 type bridge && tc qdisc add dev v0 root tbf rate 1mbit burst 8000 limit "
        "8000'");
    if (probe.status != 0) GTEST_SKIP() << "no shaped network namespaces here: " << probe.err;
  }
};

// Two hosts on a bridge, and a remote shell that enters them. `body` runs beside the bridge.
Outcome across_two_hosts(const std::string& body) {
  return in_folder(R"sh(
    cat > rsh <<'END'
#!/bin/bash
exec nsenter --net="/proc/$(cat "$1.pid")/ns/net" sh -c "$2"
END
    chmod +x rsh
    printf '10.9.0.1:2\n10.9.0.2:1\n' > hosts
    export -f await has
    cat > inside <<'END'
    PATH=$PATH:/usr/sbin
    ip link set lo up; ip link add switch up type bridge; ip address add 10.9.0.254/24 dev switch
    for n in 1 2; do
      unshare -n sh -c "echo \$\$ > 10.9.0.$n.pid; exec sleep 300" & holders+=" $!"
      await has 1 . 10.9.0.$n.pid
      ip link add port$n type veth peer name eth0 netns $!; ip link set port$n master switch up
      ./rsh 10.9.0.$n "ip link set lo up; ip link set eth0 up; ip address add 10.9.0.$n/24 dev eth0"
    done
    trap 'kill $holders' EXIT
    )sh" + body + "\nEND\nunshare -Urn bash inside");
}

TEST_F(Namespaces, AHostfileJobRunsAcrossThem) {
  EXPECT_THAT(across_two_hosts("tutti launch --hostfile hosts --rsh ./rsh -- test-rank catalogue"),
              Prints("[2] ok"));
}

TEST_F(Namespaces, ACutLinkIsAnErrorThatNamesTheRank) {
  const Outcome job = across_two_hosts(R"(
    tutti launch --hostfile hosts --rsh ./rsh --timeout 3s -- rank-program forever >out &
    await has 3 running out; ip link set port2 nomaster; SECONDS=0
    wait $!; echo status $?; ((SECONDS < 30)) && echo in time)");
  EXPECT_EQ(job.out, "status 1\nin time\n");
  EXPECT_THAT(job.err, testing::ContainsRegex("\\[0\\] [^\n]*rank 2"));
}

class Emulation : public Namespaces {
  void SetUp() override {
    if (sanitized) GTEST_SKIP() << "the emulated network is too slow under a sanitizer";
    Namespaces::SetUp();
  }
};

TEST_F(Emulation, HostsHaveTheirOwnNamesAndAddresses) {
  const Outcome job = shell(fmt::format(
      "tutti launch --emulate --cluster {} -n 4 --ranks-per-host 2 --no-label -- sh -c "
      "'[ $(uname -n) = ${{TUTTI_LOCATION#*.}} ] && rank-program hello && readlink "
      "/proc/self/ns/net'"
      " | sed 's/rank .//' | sort | uniq -c | sed 's/net:.*/net/; s/  */ /g; s/, . levels//'",
      two_leaves));
  EXPECT_THAT(sorted_lines(job.out), ElementsAre(" 2 net", " 2 net", " 4 of 4: sum 10, 2 hosts"))
      << job.err;
}

// A loaded machine only slows flows down, so the bounds are one-sided.
TEST_F(Emulation, FlowsShareAnUplink) {
  const Outcome job = shell(fmt::format(
      "tutti launch --emulate --cluster {} --no-label -- tutti bench bisection --pattern stride:2 "
      "--sizes 512KiB --rounds 1 --format json | grep -o '\"ebb\": *[0-9]*' | head -1 | tr -dc 0-9",
      two_leaves));
  ASSERT_FALSE(job.out.empty()) << job.err;
  EXPECT_LT(std::stod(job.out), 0.75 * 20e6 / 8);
}

TEST_F(Emulation, HostsMayHaveSeveralAdapters) {
  for (const char* kind : {"switch:", "rails:cross_rail=false,"}) {
    const Outcome job =
        shell(fmt::format("TUTTI_LOG=info tutti launch --emulate --cluster "
                          "{}hosts=2,host.adapters=3,bandwidth=50Mbps "
                          "-- test-rank count 100000",
                          kind));
    EXPECT_THAT(job, Prints("[1] ok"));
    EXPECT_THAT(job.err, testing::AllOf(HasSubstr("by tcp on 3 adapters, encrypted"),
                                        HasSubstr("--set host.stripe=3")));
  }
}

TEST_F(Emulation, NeedsNoPrivilege) {
  // A process whose user is not mapped to root keeps no capability.
  EXPECT_THAT(shell("unshare -n --map-user=1000 --map-group=1000 tutti launch --emulate --cluster "
                    "switch:hosts=2,bandwidth=10Mbps -- rank-program hello"),
              Prints("sum 3, 2 hosts"));
}

TEST_F(Emulation, SaysWhenTheKernelForbidsIt) {
  const Outcome job = shell(R"(unshare -Urn sh -c '
    echo 0 > /proc/sys/user/max_net_namespaces || exit 77
    tutti launch --emulate --cluster switch:hosts=2,bandwidth=10Mbps -- true')");
  if (job.status == 77) GTEST_SKIP() << "a user namespace cannot set its own limits here";
  EXPECT_THAT(job, FailsWith(1, "the kernel does not allow"));
}

TEST_F(Emulation, OpenMpiStartsInThePlacementsOrder) {
  if (shell("command -v mpirun.openmpi").status != 0) GTEST_SKIP() << "Open MPI is not installed";
  const Outcome job = shell(
      fmt::format("tutti launch --emulate --cluster {} --placement scattered --mpirun -- sh -c "
                  "'echo ${{TUTTI_LOCATION%.*}} $(rank-program hello | cut -d, -f1,2)'",
                  two_leaves));
  EXPECT_THAT(
      sorted_lines(job.out),
      ElementsAre("leaf0 rank 0 of 4: sum 10, 4 hosts", "leaf0 rank 2 of 4: sum 10, 4 hosts",
                  "leaf1 rank 1 of 4: sum 10, 4 hosts", "leaf1 rank 3 of 4: sum 10, 4 hosts"))
      << job.err;
}

scenarios::Wiring wiring_for(std::string_view description) {
  const Cluster cluster{description};
  return scenarios::wiring_of(cluster, topology::place(cluster, {}), 2);
}

TEST(Wiring, RefusesWhatIsNoTreeOrFarTooFast) {
  const auto refusal = [](std::string_view description) {
    return error_of([&] { wiring_for(description); });
  };
  EXPECT_THAT(refusal("leaf-spine:leaves=2,hosts_per_leaf=2,spines=2,bandwidth=1Mbps"),
              HasSubstr("closes a loop"));
  EXPECT_THAT(refusal("torus:dims=3x3,bandwidth=1Mbps"), HasSubstr("tree of switches"));
  EXPECT_THAT(refusal("switch:hosts=200,bandwidth=1Mbps"), HasSubstr("more than 128 hosts"));
  EXPECT_THAT(refusal("switch:hosts=8,bandwidth=100Gbps"), HasSubstr("--set bandwidth=200Mbps"));
}

TEST(Wiring, WarnsOfWhatWillDiffer) {
  const auto same = wiring_for("switch:hosts=8,bandwidth=100Mbps").deviations;
  EXPECT_FALSE(same.overload || same.latency || same.efficiency);
  const auto other =
      wiring_for("switch:hosts=8,bandwidth=400Mbps,latency=1ms,efficiency=0.5").deviations;
  EXPECT_EQ(other.overload.value().load.value, 8 * 50e6);
  EXPECT_EQ(other.latency, Seconds{1e-3});
  EXPECT_EQ(other.efficiency, 0.5);
  EXPECT_THAT(warnings_of(other), ElementsAre(HasSubstr("may be slower"), HasSubstr("latency"),
                                              HasSubstr("efficiency")));
}

}  // namespace
}  // namespace tutti::test

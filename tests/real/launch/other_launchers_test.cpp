// Jobs under the real srun, sshd and torchrun, and on odd networks. Each runs in namespaces.
#include <fmt/core.h>

#include "tests/real/launch/jobs.hpp"

namespace tutti::test {
namespace {

using testing::HasSubstr;

// Why a test cannot run here, or nothing.
std::string lack_of(const std::string& programs) {
  if (shell("unshare --net --pid --fork --mount-proc true").status != 0)
    return "namespaces need root";
  return shell("for p in " + programs +
               "; do command -v $p >/dev/null || printf '%s is not installed ' $p; done")
      .out;
}

Outcome in_namespaces(const std::string& script) {
  return in_folder("cat > script <<'SCRIPT'\nexport RES_OPTIONS=attempts:0; ip link set lo up\n" +
                   script +
                   "\nSCRIPT\nunshare --net --pid --fork --kill-child --mount-proc bash -e script");
}

TEST(OtherLaunchers, Srun) {
  if (const std::string why = lack_of("slurmctld slurmd srun script"); !why.empty())
    GTEST_SKIP() << why;
  const Outcome job =
      in_folder(fmt::format(R"sh({} '
    echo "uneven: $(srun -N3 -n6 rank-program hello | grep -c "of 6: sum 21, 3 hosts")"
    printf "n3\nn1\nn3\nn2\n" > order
    echo "arbitrary: $(SLURM_HOSTFILE=order srun -m arbitrary -n4 rank-program hello | grep -c "of 4: sum 10")"
    RANK=0 WORLD_SIZE=1 srun -n2 rank-program hello
    echo "rank-program hello; exit" | script -qec "srun -n2 --pty bash --norc" /dev/null
    true')sh",
                            (source_dir() / "tests/real/launch/in_slurm.sh").string()));
  EXPECT_THAT(job,
              testing::AllOf(Prints("uneven: 6"), Prints("arbitrary: 4"), Prints("rank 0 of 1")));
  EXPECT_THAT(job.err, HasSubstr("WORLD_SIZE is 1, but SLURM_STEP_NUM_TASKS is 2"));
}

TEST(OtherLaunchers, Ssh) {
  if (const std::string why = lack_of("/usr/sbin/sshd ssh"); !why.empty()) GTEST_SKIP() << why;
  const Outcome job = in_namespaces(R"(
    mount -t tmpfs none /run; mkdir /run/sshd
    ssh-keygen -q -t ed25519 -N '' -f key
    /usr/sbin/sshd -f /dev/null -h $PWD/key -o AuthorizedKeysFile=$PWD/key.pub -o StrictModes=no -o PidFile=none
    until ss -ltn | grep -q :22; do sleep 0.05; done
    printf '127.0.0.2 slots=2\nroot@127.0.0.3\n' > hosts
    tutti launch --hostfile hosts --rsh "ssh -F none -i key -o BatchMode=yes -o StrictHostKeyChecking=no -o UserKnownHostsFile=known" -- rank-program hello)");
  EXPECT_THAT(job, Prints("[2] rank 2 of 3: sum 6"));
}

TEST(OtherLaunchers, Torchrun) {
  if (const std::string why = lack_of("torchrun"); !why.empty()) GTEST_SKIP() << why;
  // Its own default for the redirects fails in PyTorch 1.13 under Python 3.11.
  const Outcome job = in_namespaces(R"(
    for node in 0 1; do
      torchrun --nnodes 2 --node_rank $node --nproc_per_node 2 --master_addr 127.0.0.1 --monitor_interval 1 \
        --redirects 0:1 --tee 0:1 --log_dir logs$node --no_python rank-program hello &
    done
    wait)");
  EXPECT_THAT(job, testing::AllOf(Prints("rank 1 of 4: sum 10"), Prints("rank 3 of 4: sum 10")));
}

// `there COMMAND` runs on a second host, whose end of the cable is `far`; this end is `near`.
constexpr auto two_hosts = R"sh(
  unshare --net sleep 300 & other=$!
  until [[ $(cat /proc/$other/comm) == sleep ]]; do sleep 0.01; done
  there() { nsenter -t $other -n "$@"; }
  ip link add near type veth peer name far netns $other
  ip link set near up; there ip link set far up; there ip link set lo up
  export TUTTI_SIZE=2 TUTTI_TOKEN=secret
)sh";

TEST(OddNetworks, HostsNameALinkLocalLinkDifferently) {
  if (const std::string why = lack_of("ip nsenter"); !why.empty()) GTEST_SKIP() << why;
  if (!std::filesystem::exists("/proc/net/if_inet6")) GTEST_SKIP() << "the kernel has no IPv6";
  for (const char* zone : {"far", "near"}) {
    EXPECT_THAT(in_namespaces(two_hosts + fmt::format(R"(
      ip address add fe80::1/64 dev near nodad; there ip address add fe80::2/64 dev far nodad
      TUTTI_RANK=0 TUTTI_RENDEZVOUS=[fe80::1%near]:5000 rank-program hello &
      TUTTI_RANK=1 TUTTI_RENDEZVOUS=[fe80::1%{}]:5000 there rank-program hello)",
                                                      zone)),
                Prints("rank 1 of 2: sum 3"));
  }
}

TEST(OddNetworks, TheLoopbackInterfaceMayHaveARoutedAddress) {
  if (const std::string why = lack_of("ip nsenter"); !why.empty()) GTEST_SKIP() << why;
  EXPECT_THAT(in_namespaces(two_hosts + std::string{R"(
    ip address add 10.9.0.1/32 dev lo; ip route add 10.9.0.2 dev near
    there ip address add 10.9.0.2/32 dev lo; there ip route add 10.9.0.1 dev far
    export TUTTI_INTERFACE=lo TUTTI_RENDEZVOUS=10.9.0.1:5000
    TUTTI_RANK=0 rank-program hello &
    TUTTI_RANK=1 there rank-program hello)"}),
              Prints("rank 1 of 2: sum 3"));
}

TEST(NoLauncher, TheServingRankMayVanishOnceItHasLeft) {
  const Outcome job = in_folder(R"(
    export TUTTI_SIZE=3 TUTTI_RENDEZVOUS=@tutti-test-$$-$RANDOM
    for rank in 0 1 2; do TUTTI_RANK=$rank rank-program vanish & done; wait)");
  EXPECT_EQ(job.out, "a 3\na 3\n") << job.err;
}

}  // namespace
}  // namespace tutti::test

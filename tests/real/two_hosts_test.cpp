// Jobs on two network namespaces, which live in a namespace that the test made.
#include <gmock/gmock.h>

#include <future>

#include "tests/real/ranks.hpp"

namespace tutti::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

/// Two hosts with two cables. `head` is loopback on the first, and its end of `slow` on the second.
Outcome on_two_hosts(const std::string& commands) {
  const TemporaryFolder folder;
  folder.write("hosts.0", "127.0.1.1 head\n");
  folder.write("hosts.1", "10.1.0.1 head\n");
  folder.write("script", R"(
    set -e; PATH=$PATH:/usr/sbin; mount -t tmpfs none /run
    for host in 0 1; do ip netns add h$host; ip -n h$host link set lo up; done
    for cable in slow:1 fast:2; do
      ip link add ${cable%:*} netns h0 type veth peer ${cable%:*} netns h1
      for host in 0 1; do
        ip -n h$host address add 10.${cable#*:}.0.$((host + 1))/24 dev ${cable%:*}
        ip -n h$host link set ${cable%:*} up
      done
    done
    rank() {
      TUTTI_RANK=$1 nsenter --net=/run/netns/h$2 unshare -m \
        bash -c 'mount --bind hosts.$0 /etc/hosts && exec test-rank "$@"' "${@:2}"
    }
    has() { [[ $(cat "${@:3}" 2>/dev/null | grep -c "$2") -ge $1 ]]; }
    await() { for _ in $(seq 2400); do "$@" && return; sleep 0.05; done; }
    export TUTTI_RENDEZVOUS=head:5000 TUTTI_TOKEN=secret; set +e
  )" + commands);
  return shell("cd " + folder.path().string() + " && unshare -Urnm bash script");
}

class TwoHosts : public testing::Test {
  void SetUp() override {
    static const Outcome trial = on_two_hosts("true");
    if (trial.status != 0) GTEST_SKIP() << "network namespaces cannot be made: " << trial.err;
  }
};

TEST_F(TwoHosts, MeetAlthoughTheHostNameResolvesToLoopback) {
  const Outcome job = on_two_hosts(R"(
    export TUTTI_SIZE=3 TUTTI_LOG=info
    rank 0 0 conformance & rank 1 1 conformance & rank 2 0 conformance & wait)");
  EXPECT_EQ(job.out, "ok\nok\nok\n") << job.err;
  EXPECT_THAT(job.err, testing::ContainsRegex("\\[1] linked to rank 2 on [^ ]* by tcp, encrypted"));
  EXPECT_THAT(job.err, testing::ContainsRegex("\\[0] linked to rank 2 on [^ ]* by shm\n"));
}

TEST_F(TwoHosts, NeedATokenOrAnOptOut) {
  const Outcome job = on_two_hosts(R"(
    export TUTTI_SIZE=2; unset TUTTI_TOKEN
    rank 0 0 count; echo $?; rank 1 1 count; echo $?
    export TUTTI_INSECURE=1; rank 0 0 count & rank 1 1 count & wait)");
  EXPECT_EQ(job.out, "2\n2\nok\nok\n");
  EXPECT_THAT(job.err, HasSubstr("TUTTI_TOKEN"));
}

TEST_F(TwoHosts, NoticeThatTheChosenInterfaceIsCutWhileHeartbeatsGoOn) {
  const Outcome job = on_two_hosts(R"(
    export TUTTI_SIZE=2 TUTTI_INTERFACE=fast TUTTI_TIMEOUT=3s
    rank 0 0 until go >first & rank 1 1 until go >second &
    until [[ -s first && -s second ]]; do sleep 0.05; done
    ip -n h1 link set fast down; touch go; wait; cat first second)");
  EXPECT_THAT(job.out, Not(HasSubstr("ok")));
  EXPECT_THAT(job.err,
              AllOf(HasSubstr("allreduce of 1000"), HasSubstr("rank 1 on "), HasSubstr("link")));
}

TEST_F(TwoHosts, EncryptionChangesNoResultOnOneAdapterOrTwo) {
  const Outcome job = on_two_hosts(R"(
    export TUTTI_SIZE=2
    both() { rank 0 0 "$@" & rank 1 1 "$@" & wait; }
    both catalogue 20000 + keyed + messages + vanish 1,5000000
    SHORT_IO=20000 both conformance + keyed
    TUTTI_INTERFACE=slow,fast both conformance + keyed + messages + vanish 0,900000)");
  EXPECT_EQ(job.out, "ok\nok\nok\nok\nok\nok\n") << job.err;
}

TEST_F(TwoHosts, ViaChoosesTheAdapterAndLongMessagesAreStriped) {
  const Outcome job = on_two_hosts(R"sh(
    export TUTTI_SIZE=2 TUTTI_INTERFACE=slow,fast
    sent() { nsenter --net=/run/netns/h0 awk -v name="$1:" '$1 == name { print $10 }' /proc/net/dev; }
    for adapter in 0 1 2 -1; do
      slow=$(sent slow) fast=$(sent fast)
      { rank 0 0 via $adapter & rank 1 1 via $adapter & wait; } >/dev/null
      echo $((($(sent slow) - slow) / 1000000)) $((($(sent fast) - fast) / 1000000))
    done)sh");
  EXPECT_EQ(job.out, "8 0\n0 8\n8 0\n4 4\n") << "megabytes on each adapter\n" << job.err;
}

/// Rank 0 sends rank 1 a secret over a third cable, which passes through wiretap.py.
Outcome through_a_wiretap(const std::string& mode, const std::string& encrypt) {
  return on_two_hosts("tap=" + (source_dir() / "tests/real/wiretap.py").string() + " mode=" + mode +
                      "; export TUTTI_ENCRYPT=" + encrypt + R"(
    for host in 0 1; do
      ip link add tap$host up type veth peer tapped netns h$host
      ip -n h$host address add 10.3.0.$((host + 1))/24 dev tapped
      ip -n h$host link set tapped gso_max_segs 1 up
    done
    python3 "$tap" "$mode" >capture & tapper=$!
    await has 1 ready capture
    export TUTTI_SIZE=2 TUTTI_RENDEZVOUS=10.3.0.1:5000 TUTTI_JOB=confidential-name
    (rank 0 0 secret & rank 1 1 secret + log confidential-line & wait)
    kill $tapper
    grep -a -o -E 'confidential-[a-z]+' capture | sort -u)");
}

TEST_F(TwoHosts, ACaptureShowsNothingOfTheJob) {
  EXPECT_EQ(through_a_wiretap("listen", "").out, "ok\nok\n");
  EXPECT_THAT(through_a_wiretap("listen", "0").out,
              AllOf(HasSubstr("ok\nok\n"), HasSubstr("confidential-data\n"),
                    Not(HasSubstr("-name")), Not(HasSubstr("-line"))));
}

TEST_F(TwoHosts, AChangedOrReplayedByteFailsTheJob) {
  for (const char* mode : {"change", "replay"}) {
    const Outcome job = through_a_wiretap(mode, "");
    EXPECT_EQ(job.out, "") << mode;
    EXPECT_THAT(job.err, testing::ContainsRegex("no link to rank 0 on [^ ]*: bytes were changed"));
    EXPECT_THAT(through_a_wiretap(mode, "0").err, HasSubstr("the secret arrived changed")) << mode;
  }
}

/// Cuts the cable under a job that survives losses. `hosts` says where each rank runs. The result
/// has a line for each rank, once the cable is whole again.
std::string after_a_cut(const std::string& hosts, int survivors) {
  const Outcome job = on_two_hosts("hosts=(" + hosts + ") left=" + std::to_string(survivors) + R"sh(
    export TUTTI_SIZE=${#hosts[@]} TUTTI_TIMEOUT=3s
    for r in "${!hosts[@]}"; do touch out.$r; rank "$r" "${hosts[r]}" survive $left >out.$r 2>&1 & done
    await has $TUTTI_SIZE running out.*
    ip -n h1 link set slow down
    await has 1 view out.*
    ip -n h1 link set slow up
    wait
    for r in "${!hosts[@]}"; do grep -o -E '^view.*|out of the job' out.$r | tail -1; done)sh");
  return job.out + job.err;
}

TEST_F(TwoHosts, OnlyOneSideOfACutGoesOn) {
  auto majority_serves = std::async(std::launch::async, after_a_cut, "0 0 1", 2);
  auto tie = std::async(std::launch::async, after_a_cut, "0 1 1 0", 2);
  EXPECT_EQ(after_a_cut("0 0 1 1 1", 3),
            "out of the job\nout of the job\nview 2 3 4\nview 2 3 4\nview 2 3 4\n");
  EXPECT_EQ(majority_serves.get(), "view 0 1\nview 0 1\nout of the job\n");
  EXPECT_EQ(tie.get(), "view 0 3\nout of the job\nout of the job\nview 0 3\n");
}

}  // namespace
}  // namespace tutti::test

#include <fmt/core.h>

#include "tests/real/launch/jobs.hpp"

namespace tutti::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// Stands in for ssh: it runs the command here, but in another folder and a bare environment.
constexpr auto remote_shell = R"sh(
  cat > rsh <<'END'
#!/bin/bash
echo "$*" >> "$(dirname "$0")/calls"
[[ $1 == 127.0.0.99 ]] && { echo "no route to $1" >&2; exit 255; }
[[ $1 == 127.0.0.98 ]] && exec cat >/dev/null 3>&1
cd / && echo "welcome to $1" && env -i "HOST=$1" /bin/sh -c "$2"
END
  chmod +x rsh
)sh";

class Catalogue : public testing::TestWithParam<int> {};

TEST_P(Catalogue, IsRightOverTcp) {
  EXPECT_THAT(
      shell(fmt::format("tutti launch -n {} --transport tcp -- test-rank catalogue", GetParam())),
      Prints("[0] ok"));
}

INSTANTIATE_TEST_SUITE_P(Ranks, Catalogue, testing::Range(1, 6));

TEST(Launch, LabelsWholeLinesAndKeepsTheStreamsApart) {
  const Outcome job = shell(R"(tutti launch -n 2 -- sh -c '
    printf "rank "; sleep 0.1; echo $TUTTI_RANK of $TUTTI_SIZE; printf unfinished >&2')");
  EXPECT_EQ(job.status, 0);
  EXPECT_THAT(sorted_lines(job.out), ElementsAre("[0] rank 0 of 2", "[1] rank 1 of 2"));
  EXPECT_THAT(sorted_lines(job.err), ElementsAre("[0] unfinished", "[1] unfinished"));
}

TEST(Launch, LosesNoOutput) {
  EXPECT_THAT(
      shell("tutti launch -n 3 --no-label -- seq 20000 | sort -n | uniq -c | grep -c '^ *3 '"),
      Prints("20000"));
  EXPECT_THAT(shell("tutti launch -n 1 -- printf '%0300000d' 0 | wc -c"), Prints("300005"));
}

TEST(Launch, RanksWriteToATerminalOnlyIfItDoes) {
  if (shell("script -qec true /dev/null").status != 0) GTEST_SKIP() << "no terminal can be made";
  const std::string job = "tutti launch -n 1 -- sh -c '[ -t 1 ] && seq 5000 || echo pipe'";
  EXPECT_EQ(shell(job).out, "[0] pipe\n");
  EXPECT_EQ(shell("script -qec \"" + job + "\" /dev/null | grep -c '^.0. [0-9]'").out, "5000\n");
}

TEST(Launch, GivesItsInputToRankZero) {
  EXPECT_EQ(shell("echo data | tutti launch -n 2 -- cat").out, "[0] data\n");
}

TEST(Launch, ExitsWithTheFirstFailureAndEndsTheRest) {
  const Outcome job =
      shell("tutti launch -n 3 -- sh -c '[ $TUTTI_RANK = 1 ] && exit 3; sleep 1000'", 100);
  EXPECT_THAT(job, FailsWith(3, "rank 1 on localhost exited with status 3"));
}

TEST(Launch, BlamesAKilledRankAndNotItsSurvivors) {
  const Outcome job = shell("tutti launch -n 3 -- test-rank kill 2");
  EXPECT_THAT(job, FailsWith(137, "tutti: rank 2 on localhost was killed by signal 9"));
}

TEST(Launch, EndsAFrozenRank) {
  const Outcome job = shell("tutti launch -n 2 --timeout 3s -- test-rank freeze 1");
  EXPECT_EQ(job.status, 1);
  EXPECT_THAT(job.err, testing::ContainsRegex("\\[0\\] .*rank 1"));
}

TEST(Launch, ARankThatNeverConnectsFailsTheOthers) {
  EXPECT_THAT(shell("tutti launch -n 2 -- sh -c '[ $TUTTI_RANK = 1 ] || exec rank-program hello'"),
              FailsWith(1, "rank 1"));
}

TEST(Launch, GathersTheLogAndTakesAnAbortsStatus) {
  const Outcome job = shell("tutti launch -n 3 -- test-rank log tired + abort 7");
  EXPECT_THAT(job,
              FailsWith(7, "rank 2 on localhost aborted the job with status 7: out of coffee"));
  EXPECT_THAT(job.err, HasSubstr("[2] tired"));
}

TEST(Launch, ForwardsSignals) {
  const Outcome job = in_folder(R"(
    env --default-signal=INT tutti launch -n 2 -- bash -c 'trap "echo user" USR1; trap "echo saved; exit 0" INT; echo up
                                  while :; do sleep 0.05; done' >out 2>/dev/null &
    await has 2 up out && kill -USR1 $! && await has 2 user out && kill -INT $!
    wait $!; echo status $?; grep -c saved out)");
  EXPECT_EQ(job.out, "status 130\n2\n");
}

TEST(Launch, SignalsThatWereIgnoredStayIgnored) {
  const Outcome job = in_folder(R"(
    env --ignore-signal=INT,QUIT tutti launch -n 2 -- test-rank until go >out &
    await has 2 running out && kill -INT $! && kill -QUIT $! && kill -INT $(pgrep -P $(pgrep -P $!))
    sleep 0.3; touch go; wait $!; echo status $?; grep -c ok out)");
  EXPECT_EQ(job.out, "status 0\n2\n");
}

TEST(Launch, RanksStopAndGoOnWithIt) {
  const Outcome job = in_folder(R"sh(
    stopped() { [[ $(ps -o stat= -p "$1" | grep -c ^T) == "$2" ]]; }
    env --default-signal=TSTP tutti launch -n 2 --timeout 2s -- test-rank until go >out &
    await has 2 running out && kill -TSTP $! && await stopped "$!,$(pgrep -d, -P $(pgrep -P $!))" 3
    sleep 3; touch go; kill -CONT $!; wait $!; echo status $?; grep -c ok out)sh");
  EXPECT_EQ(job.out, "status 0\n2\n") << job.err;
}

TEST(Launch, ReadsTheHostfilesOfOtherLaunchers) {
  const Outcome job = in_folder(R"(
    printf 'localhost max_slots=3 username=me port=22\n::1 slots=2\n[::1]:1 binding=core\n' > hosts
    tutti launch --hostfile hosts -- true && tutti launch --hostfile hosts -- printenv TUTTI_SIZE)");
  EXPECT_THAT(job, Prints("[5] 6"));
  EXPECT_THAT(job.err, HasSubstr("these keys are not used: username, port, binding"));
}

TEST(Launch, StopsWhenItsOutputIsClosed) {
  EXPECT_EQ(shell("tutti launch -n 1 -- yes | head -1; echo ${PIPESTATUS[0]}").out, "[0] y\n1\n");
}

TEST(Launch, LeavesNoProcessWhenKilled) {
  const Outcome job = in_folder(std::string{remote_shell} + R"(
    printf 'localhost\n127.0.0.2\n' > hosts
    tutti launch --hostfile hosts --rsh "$PWD/rsh" --no-label -- sh -c '
      trap "" TERM HUP; setsid sleep 300 & echo $!; sleep 300 & echo $!; echo $$; echo $PPID; wait' >pids &
    await has 8 . pids && kill -KILL $! && await gone $(cat pids) && echo clean)");
  EXPECT_THAT(job, Prints("clean"));
}

TEST(Launch, RunsAHostfileThroughTheRemoteShell) {
  const Outcome job = in_folder(std::string{remote_shell} + R"sh(
    printf '127.0.0.2:2  # first\r\n127.0.0.3 slots=4\n' > hosts
    echo here > marker
    KEPT=kept tutti launch -n 3 --hostfile hosts --rsh "$PWD/rsh" -x KEPT -x 'SET=a b' -- sh -c '
      echo $HOST $(cat marker) $KEPT $SET "$0" $(grep -c $TUTTI_TOKEN calls) $(rank-program hello | cut -d, -f1)' "it's \$x"
    grep -c ^127 calls)sh");
  EXPECT_THAT(sorted_lines(job.out),
              ElementsAre("2", "[0] 127.0.0.2 here kept a b it's $x 0 rank 0 of 3: sum 6",
                          "[1] 127.0.0.2 here kept a b it's $x 0 rank 1 of 3: sum 6",
                          "[2] 127.0.0.3 here kept a b it's $x 0 rank 2 of 3: sum 6"));
  EXPECT_THAT(job.err, HasSubstr("[127.0.0.3] welcome to 127.0.0.3"));
}

TEST(Launch, NamesAHostThatCannotBeReached) {
  const auto launch_on = [](std::string_view host) {
    return in_folder(fmt::format(
        "{} echo {} > hosts; tutti launch --hostfile hosts --rsh ./rsh --timeout 1s -- true",
        remote_shell, host));
  };
  EXPECT_THAT(launch_on("127.0.0.99"), FailsWith(1, "rank 0 on 127.0.0.99 is lost"));
  EXPECT_THAT(launch_on("127.0.0.98"), FailsWith(1, "rank 0 on 127.0.0.98 is lost"));
}

TEST(Launch, GivesRanksTheirPlaceInACluster) {
  const Outcome job = shell(R"(tutti launch -n 3 --placement scattered \
    --cluster leaf-spine:leaves=2,hosts_per_leaf=2,spines=1,bandwidth=1Gbps -- sh -c \
    'echo ${TUTTI_LOCATION%.*} $(rank-program hello | cut -d, -f2)')");
  EXPECT_THAT(sorted_lines(job.out),
              ElementsAre("[0] leaf0 3 hosts", "[1] leaf1 3 hosts", "[2] leaf0 3 hosts"));
}

TEST(Launch, RefusesBadInput) {
  for (const auto& [flags, complaint] : std::vector<std::pair<std::string, std::string>>{
           {"-- true", "say how many ranks"},
           {"-n 0 -- true", "below the minimum"},
           {"-n 2", "PROGRAM is required"},
           {"-n 2 -- no-such-program", "cannot run 'no-such-program'"},
           {"-n 2 --transport mpi -- true", "mpirun"},
           {"-n 2 --transport tpc -- true", "did you mean 'tcp'"},
           {"-n 2 --emulate -- true", "--emulate needs --cluster"},
           {"-n 3 --hostfile two -- true", "3 ranks do not fit in its 2 slots"},
           {"--hostfile bad -- true", "bad:2:"},
           {"--hostfile missing -- true", "missing"}}) {
    EXPECT_THAT(in_folder("echo localhost:2 > two; printf 'localhost\\nlocalhost:x\\n' > bad\n"
                          "tutti launch " +
                          flags),
                FailsWith(2, complaint));
  }
}

TEST(Rendezvous, KeepsJobsApartAndHandsOutRanks) {
  const Outcome job = in_folder(R"(
    export TUTTI_TOKEN=secret
    tutti rendezvous >log & server=$!
    await has 1 listening log
    export TUTTI_RENDEZVOUS=$(sed -n 's/listening on //p' log)
    for size in 2 3 3 2 3; do TUTTI_JOB=of$size TUTTI_SIZE=$size rank-program hello | cut -d, -f1 & done
    await has 2 finished log; kill $server; wait $server; echo status $?; wait; grep of3 log)");
  EXPECT_THAT(sorted_lines(job.out),
              ElementsAre("job of3: finished", "job of3: started", "rank 0 of 2: sum 3",
                          "rank 0 of 3: sum 6", "rank 1 of 2: sum 3", "rank 1 of 3: sum 6",
                          "rank 2 of 3: sum 6", "status 0"));
}

TEST(Launch, ARankMayEndWithoutLeavingOnceItsCallsAreDone) {
  EXPECT_THAT(shell("tutti launch -n 3 -- test-rank vanish 1,8"), Prints("[2] ok"));
}

}  // namespace
}  // namespace tutti::test

// Workloads in scenario files, and what the command says of them.
#include "algorithms/base/files.hpp"
#include "tests/scenarios/command.hpp"

namespace tutti::test {
namespace {

using testing::HasSubstr;

std::string run_sample() {
  return "tutti run " + (source_dir() / "tests/formats/scenario-1-workloads.yaml").string();
}

TEST(WorkloadFile, GivesARowForEachJobOfEachVariant) {
  const Json rows = rows_of(run_sample());
  ASSERT_EQ(rows.size(), 1 + 3 + 7);
  for (const Json& row : rows) {
    double sum = 0;
    for (const Json& step : row.at("by_step"))
      sum += step.at(step.at("kind") == "compute" ? "seconds" : "exposed_seconds").get<double>();
    EXPECT_NEAR(sum, row.at("seconds"), 1e-9);
    EXPECT_NEAR(row.at("compute_seconds").get<double>() + row.at("exposed_seconds").get<double>(),
                sum, 1e-9);
  }
  const Json jobs(rows.begin() + 4, rows.end());
  EXPECT_THAT(column_of<std::string>(jobs, "job"),
              testing::ElementsAre("mine", "theirs", "mine", "theirs", "mine", "mine", "theirs"));
  EXPECT_THAT(
      column_of<double>(jobs, "alone_seconds"),
      testing::Pointwise(testing::DoubleNear(1e-9), {1e-3, 1e-3, 1e-3, 1e-3, 1e-3, 2e-3, 1e-3}));
  EXPECT_GT(jobs[0].at("slowdown"), 1.4);
  EXPECT_NEAR(jobs[2].at("slowdown"), 1, 1e-9);
  EXPECT_EQ(jobs[0].at("shared_links"), Json({"leaf0->spine0", "spine0->leaf1"}));
}

TEST(WorkloadFile, ThePrintedWorkloadGivesTheSameTimes) {
  const TemporaryFolder folder;
  const std::string printed = (folder.path() / "printed.yaml").string();
  output_of(run_sample() + " --set bandwidth=2GB/s --print-workload > " + printed);
  EXPECT_THAT(detail::read_text_file(printed), testing::Not(HasSubstr("training:")));
  EXPECT_THAT(column_of<double>(rows_of("tutti run " + printed), "seconds"),
              testing::Pointwise(
                  testing::DoubleNear(1e-9),
                  column_of<double>(rows_of(run_sample() + " --set bandwidth=2GB/s"), "seconds")));
  EXPECT_THAT(refusal_of("tutti run demo --print-workload"), HasSubstr("has no workload"));
}

TEST(WorkloadFile, TheAnswerHasFindingsPicturesAndATrace) {
  const TemporaryFolder folder;
  const std::string text = prose_of("cd " + folder.path().string() + " && " + run_sample() +
                                    " --report page.html --trace trace.json");
  EXPECT_THAT(text, HasSubstr("is exposed communication"));
  EXPECT_THAT(text, HasSubstr("The largest exposed part is “allreduce of 977 KiB in far”"));
  EXPECT_THAT(text, HasSubstr("divided by the stated sustained rate of 0.001 TFLOP/s"));
  EXPECT_THAT(text, HasSubstr("The jobs share 2 links"));
  EXPECT_THAT(detail::read_text_file(folder.path() / "page.html"),
              testing::AllOf(HasSubstr("Where the time goes"), HasSubstr("Timeline")));

  const Json trace = Json::parse(detail::read_text_file(folder.path() / "trace.json"));
  std::vector<double> prepares;
  int sends = 0;
  for (const Json& event : trace.at("traceEvents")) {
    if (event.at("name") == "prepare") prepares.push_back(event.at("dur"));
    if (event.at("name") == "send" && event.at("pid") == 1) ++sends;
  }
  EXPECT_THAT(prepares, testing::ElementsAre(2000, 2000, 2000, 4000, 2000, 2000, 2000, 2000));
  EXPECT_EQ(sends, rows_of(run_sample()).at(0).at("messages"));
}

TEST(WorkloadFile, RefusesWithTheLine) {
  const std::string steps =
      "- workload:\n    groups: {a: 2, b: 4}\n    steps:\n      - {compute: 1ms}\n      - ";
  const std::string job = "workload: {steps: [{compute: 1ms}]}}\n";
  const std::string gpt = "- training:\n    {layers: 4, hidden: 64, heads: 4, sequence: 8,\n     ";
  const std::vector<std::pair<std::string, std::string>> cases{
      {steps + "{wait: grads}", ":7: wait: no earlier step has 'async: grads'"},
      {steps + "{shift: 1, size: 1, async: grads}\n      - {wait: grad}",
       ":8: wait: unknown background call 'grad'; did you mean 'grads'?"},
      {steps + "{collective: barrier, group: c}", ":7: group: unknown group 'c'"},
      {steps + "{collective: allreduce}", ":7: steps: the key 'size' is missing"},
      {steps + "{collective: reduce, size: 8, group: a, root: 2}",
       ":7: root: the ranks of a group are 0 to 1"},
      {steps + "{collective: reduce, size: 8, algorithm: nccl}",
       ":7: algorithm: the hosts have no GPUs"},
      {steps + "{collective: reduce, size: 8, skew: 2}",
       ":7: skew: this key applies only to alltoall"},
      {steps + "{collective: alltoall, group: a, matrix: [[1, 2]]}",
       ":7: matrix: a group has 2 ranks"},
      {steps + "{shift: 2, group: a, size: 8}",
       ":7: steps: the distance does not fit a group of 2"},
      {steps + "{send: 1, group: a, size: 8}",
       ":7: steps: what rank 0 of a group sends to rank 1 differs in number"},
      {steps + "{repeat: [1, 2], group: a, steps: [{collective: barrier}]}",
       ":7: steps: the ranks of a group would repeat"},
      {steps + "{repeat: [1, 2], group: b, steps: [{compute: 1s}]}",
       ":7: repeat: give one count, or one for each"},
      {steps + "{repeat: 1000000001, steps: [{compute: 1s}]}",
       ":7: repeat: 1000000001 is above the limit"},
      {steps + "{comput: 1ms}", ":7: steps: a step needs one of the keys compute"},
      {"- workload:\n    groups: {a: 3, b: 4}\n    steps: [{compute: 1s}]",
       ":4: groups: a 3 × b 4 makes 12 ranks, but the job has 8"},
      {"- jobs:\n  - {name: x, hosts: 'host[0-3]', " + job + "  - {name: y, hosts: 'host[3-4]', " +
           job,
       ":5: hosts: the jobs 'x' and 'y' overlap on host3"},
      {"- jobs:\n  - {hosts: 'host[7-8]', " + job, ":4: hosts: unknown host 'host8'"},
      {gpt + "gpu_flops: 1TFLOPS, pp: 8}", ":5: pp: 8 stages are too many for 4 layers"},
      {gpt + "gpu_flops: 500}", ":5: gpu_flops: '500' is not a rate of operations"},
      {gpt + "gpu_flops: 1TFLOPS}\n  sweep: {tp: [8]}", ":6: tp: 8 does not divide heads 4"},
      {"- {collective: barrier}\nsweep: {tp: [2]}",
       ":4: tp: this key applies only to a study with 'training'"}};
  const TemporaryFolder folder;
  const std::filesystem::path file = folder.path() / "bad.yaml";
  for (const auto& [studies, message] : cases) {
    detail::write_file(file,
                       "cluster: switch:hosts=8,bandwidth=1GB/s\nstudies:\n" + studies + "\n");
    EXPECT_THAT(refusal_of("tutti run " + file.string()), HasSubstr(message));
  }
  EXPECT_THAT(refusal_of("tutti validate noisy-neighbour --emulate"), HasSubstr("is a workload"));
}

TEST(WorkloadFile, HostsKeepAJobToThoseHosts) {
  const std::string predict =
      "tutti predict alltoall --algorithms pairwise --sizes 4MB "
      "--cluster "
      "leaf-spine:leaves=2,hosts_per_leaf=4,spines=1,bandwidth=1GB/s,latency=0s,host=ideal "
      "--hosts ";
  EXPECT_NEAR(rows_of(predict + "'host[4-7]'").at(0).at("seconds"), 3e-3, 1e-9);
  EXPECT_GE(rows_of(predict + "'host[2-5]'").at(0).at("seconds"), 4e-3);
  EXPECT_THAT(refusal_of(predict + "host1,host1"), HasSubstr("list host1 twice"));
}

}  // namespace
}  // namespace tutti::test

// `validate` and `calibrate` on measured training steps.
#include <fmt/core.h>

#include "tests/scenarios/command.hpp"
#include "tests/support/sanitized.hpp"

namespace tutti::test {
namespace {

class MeasuredSteps : public testing::Test {
 protected:
  std::string on(const std::string& csv) const {
    return " --cluster rails:hosts=1,bandwidth=400Gbps,host=dgx-h100 --measured " +
           folder.write("steps.csv", csv);
  }

  TemporaryFolder folder;
};

TEST_F(MeasuredSteps, AreComparedInTimeAndInMemory) {
  const Json answer =
      json_of("tutti validate" + on("gpus,layers,hidden,sequence,gpu_flops,tp,seconds\n"
                                    "1,2,1024,1024,1TFLOPS,,0.2\n"
                                    "1,64,8192,1024,,,oom\n"
                                    "1,64,8192,1024,,,fits\n"
                                    "2,2,1024,1024,,4,0.1\n"));
  const Json& rows = answer.at("rows");
  const double seconds = 84 * 2 * 0x1p30 / 1e12;
  EXPECT_NEAR(rows[0].at("seconds"), seconds, 1e-9);
  EXPECT_NEAR(answer.at("summary").at("median_error"), 1 - (seconds / 0.2), 1e-9);
  EXPECT_EQ(rows[1].at("fits"), false);
  EXPECT_TRUE(rows[1].at("measured_seconds").is_null());
  EXPECT_TRUE(rows[3].contains("skipped"));
  EXPECT_EQ(answer.at("summary").at("fits_cases"), 3);
  EXPECT_EQ(answer.at("summary").at("fits_right"), 2);
}

TEST_F(MeasuredSteps, ShowWhatThePredictedWinnerLoses) {
  // A pipeline with one microbatch is predicted to be slower, and was measured as faster.
  const Json winners =
      json_of("tutti validate" + on("gpus,layers,hidden,sequence,pp,batch,microbatch,seconds\n"
                                    "2,4,4096,4096,1,2,1,1.5\n"
                                    "2,4,4096,4096,2,2,2,1\n"))
          .at("winners");
  ASSERT_EQ(winners.size(), 1);
  EXPECT_EQ(winners[0].at("loss"), 0.5);
}

TEST_F(MeasuredSteps, OpenAsASpreadsheetSavesThem) {
  const Json clean = rows_of("tutti validate" +
                             on("gpus,layers,hidden,sequence,tied,seconds\n2,2,64,64,true,0.5\n"));
  EXPECT_EQ(
      rows_of("tutti validate" + on("\xEF\xBB\xBFGPUs;Layers;Hidden;Sequence;Tied;Seconds;Who\r\n"
                                    "2;2.0;64; 64;TRUE;0,5;\"a; b\"\r\n;;;;;;\r\n")),
      clean);
}

TEST_F(MeasuredSteps, AreRefusedWithTheLine) {
  const std::string heading = "gpus,layers,hidden,sequence,tp,seconds\n";
  for (const auto& [csv, message] : std::vector<std::pair<std::string, std::string>>{
           {heading + "2,2,64,64,auto,1", "steps.csv:2: tp: give the value that the run used"},
           {heading + "2,2,64,64,1,0", "steps.csv:2: the time must be above 0"},
           {heading + "2,2,64,64,1,crashed", "steps.csv:2: seconds: "},
           {heading + "2,two,64,64,1,1", "steps.csv:2: layers: "},
           {heading + "16,2,64,64,1,1", "steps.csv:2: gpus: "},
           {heading + "2,2,64,64,4,1", "steps.csv:2: tp: "},
           {"layers,hidden,seconds\n", "steps.csv:1: the column 'gpus' is missing"},
           {"gpus,layers,recompte,seconds\n", "did you mean 'recompute'?"}})
    EXPECT_THAT(refusal_of("tutti validate" + on(csv)), testing::HasSubstr(message));
  EXPECT_THAT(refusal_of("tutti calibrate" + on(heading + "2,2,64,64,1,oom")),
              testing::HasSubstr("nothing to fit"));
}

TEST_F(MeasuredSteps, CalibrationFindsTheRatesThatMadeThem) {
  const auto steps_with = [](const std::vector<double>& times) {
    std::string csv = "gpus,layers,hidden,sequence,seconds\n";
    for (std::size_t i = 0; i < times.size(); ++i)
      csv += fmt::format("1,2,{},{},{}\n", 4096 << (i % 3), 4096 << (i / 3), times[i]);
    return csv;
  };
  const auto times = column_of<double>(
      rows_of("tutti validate" + on(steps_with(std::vector<double>(15, 1))) +
              " --set host.gpu_compute.matmul=0.45 --set host.gpu_compute.flash=0.5"),
      "seconds");
  const std::string file = (folder.path() / "fitted.yaml").string();
  const Json fitted =
      json_of("tutti calibrate" + on(steps_with(times)) + " --output " + file).at("fitted");
  EXPECT_NEAR(fitted.at("host.gpu_compute.matmul"), 0.45, 0.03);
  EXPECT_NEAR(fitted.at("host.gpu_compute.flash"), 0.5, 0.03);
  EXPECT_FALSE(fitted.contains("host.gpu_compute.fp8"));
  const Json checked = json_of(fmt::format("tutti validate --cluster {} --measured {}", file,
                                           (folder.path() / "steps.csv").string()));
  EXPECT_LT(checked.at("summary").at("worst_error"), 0.03);
}

TEST(PublishedSteps, OnB200sAreMetInTimeAndInMemory) {
  const auto file = samples_dir().parent_path() / "measurements/training/simumax-b200.csv";
  if (!exists(file)) GTEST_SKIP() << "there is no " << file;
  if (sanitized) GTEST_SKIP() << "the steps are too slow under a sanitizer";
  const Json summary =
      json_of("tutti validate --cluster rails:hosts=1,bandwidth=400Gbps,host=dgx-b200 --measured " +
              file.string())
          .at("summary");
  EXPECT_LT(summary.at("median_error"), 0.2);
  EXPECT_LT(summary.at("median_memory_error"), 0.1);
}

}  // namespace
}  // namespace tutti::test

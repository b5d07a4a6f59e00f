#include <gmock/gmock.h>

#include "tests/scenarios/command.hpp"
#include "tests/support/paths.hpp"

namespace tutti::test {
namespace {

using testing::Contains;
using testing::HasSubstr;

TEST(AuditCommand, NamesAFaultThatTheClusterCommandPointsTo) {
  const std::string healthy = " --cluster fat-tree:k=4,bandwidth=100Gbps";
  const std::string faulty = healthy + " --set degrade=host3:25%";
  EXPECT_TRUE(rows_of("tutti audit" + healthy).empty());
  EXPECT_THAT(output_of("tutti cluster" + healthy), testing::Not(HasSubstr("audit")));
  EXPECT_THAT(prose_of("tutti cluster" + faulty), HasSubstr("1 slow cable; 'tutti audit'"));
  const Json rows = rows_of("tutti audit" + faulty);
  ASSERT_EQ(rows.size(), 1);
  EXPECT_EQ(rows[0].at("finding"), "slow-cable");
  EXPECT_EQ(rows[0].at("where"), Json({"host3--leaf1", "host3", "leaf1"}));
  EXPECT_EQ(rows[0].at("cost"), 0.75);
}

// The counts are from a separate script's table of each leaf's cables to each spine.
TEST(AuditCommand, NamesTheFaultsOfRealFabrics) {
  const std::filesystem::path folder = samples_dir() / "infiniband";
  if (!exists(folder)) GTEST_SKIP() << "there are no samples";
  std::map<std::string, int> counts;
  for (const Json& row :
       rows_of("tutti audit --cluster " + (folder / "nvidia-dgx-ndr.topo").string()))
    counts[row.at("finding")] += row.at("count").get<int>();
  EXPECT_EQ(counts["missing-cable"], 26);
  EXPECT_EQ(counts["missing-adapter"], 10);
  const Json rows =
      rows_of("tutti audit --cluster " + (folder / "avakas/ibnetdiscover-ports.txt").string());
  ASSERT_EQ(rows.size(), 1);
  EXPECT_THAT(rows[0].at("where").get<std::vector<std::string>>(), Contains("node008"));
}

TEST(CompactPlacement, PrintsHostsThatGiveTheSameTimeAgain) {
  const std::string ring =
      "tutti predict allreduce --algorithms ring --sizes 4MiB --ranks 8 --cluster "
      "leaf-spine:leaves=4,hosts_per_leaf=4,spines=4,bandwidth=100Gbps,degrade=host2:25%";
  const Json rows = rows_of(ring + " --placement block,compact");
  EXPECT_FALSE(rows[0].contains("hostlist"));
  EXPECT_EQ(rows[1].at("hostlist"), "host[4-11]");
  EXPECT_GT(rows[0].at("seconds").get<double>(), 2 * rows[1].at("seconds").get<double>());
  EXPECT_EQ(rows_of(ring + " --hosts 'host[4-11]'")[0].at("seconds"), rows[1].at("seconds"));
  EXPECT_THAT(output_of(ring + " --placement compact"), HasSubstr("--nodelist=host[4-11]"));
}

}  // namespace
}  // namespace tutti::test

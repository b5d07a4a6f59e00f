// Every command's help, and the examples in it.
#include <regex>

#include "sim/formats/load.hpp"
#include "tests/scenarios/command.hpp"

namespace tutti::test {
namespace {

using testing::HasSubstr;

std::vector<std::string> matches_in(const std::string& text, const std::string& pattern) {
  const std::regex regex{pattern};
  return {std::sregex_token_iterator{text.begin(), text.end(), regex, 1}, {}};
}

std::vector<std::string> commands() {
  return matches_in(output_of("tutti --help"), R"(\n  ([a-z-]+)  )");
}

std::string examples_of(const std::string& command) {
  return output_of("set -o pipefail; tutti " + command + " --help | sed '1,/^Examples:$/d'");
}

TEST(Help, ListsTheCommandOfEveryFile) {
  std::vector<std::string> files;
  for (const auto& file : std::filesystem::directory_iterator{source_dir() / "scenarios/cli"}) {
    if (file.path().extension() == ".cpp") files.push_back(file.path().stem());
  }
  std::erase(files, "main");
  EXPECT_THAT(commands(), testing::UnorderedElementsAreArray(files));
}

TEST(Help, GroupsTheCommandsByJob) {
  EXPECT_THAT(matches_in(output_of("tutti --help"), R"(:\n  ([a-z-]+)  )"),
              testing::ElementsAre("run", "cluster", "algorithms", "launch"));
}

TEST(Help, ListsEveryKindOfClusterAndEveryKey) {
  const std::string overview = prose_of("tutti --help");
  for (const std::string_view key : topology::cluster_keys()) EXPECT_THAT(overview, HasSubstr(key));
  EXPECT_THAT(overview, HasSubstr("leaf-spine: leaves, hosts_per_leaf, spines"));
  EXPECT_THAT(
      prose_of("tutti cluster --help"),
      testing::AllOf(HasSubstr("torus: dims"), HasSubstr("mi300x"), HasSubstr("eager_limit")));
}

TEST(Help, TheFirstExampleWorksInAnEmptyFolder) {
  for (const std::string& command : commands()) {
    std::string example = matches_in(examples_of(command), R"(((?:.*&&\n)*.+))").at(0);
    EXPECT_THAT(example, HasSubstr("tutti " + command));
    // A server works until it is told to stop.
    if (command == "rendezvous") {
      example +=
          " > log & while kill -0 $! && ! grep -q listening log; do sleep 0.1; done; "
          "kill $! && wait $! && cat log";
    }
    const TemporaryFolder folder;
    // Under a sanitizer, some examples take minutes.
    const Outcome outcome = shell("cd '" + folder.path().string() + "' || exit; " + example, 900);
    EXPECT_EQ(outcome.status, 0) << example << "\n" << outcome.err;
    EXPECT_NE(outcome.out, "") << example;
  }
}

// The other examples need the reader's own files, hosts or programs.
TEST(Help, ExamplesUseOnlyFlagsThatExist) {
  for (const std::string& command : commands()) {
    // A call ends where the program that it launches begins.
    for (const std::string& call : matches_in(examples_of(command), R"((tutti (?:(?! -- ).)+))")) {
      const std::string name = matches_in(call, R"(^tutti (\S+))").at(0);
      const std::vector<std::string> known =
          matches_in(output_of("tutti " + name + " --help"), R"((?:\n  |,)(--[a-z-]+))");
      EXPECT_THAT(known, testing::IsSupersetOf(matches_in(call, " (--[a-z-]+)"))) << call;
    }
  }
}

}  // namespace
}  // namespace tutti::test

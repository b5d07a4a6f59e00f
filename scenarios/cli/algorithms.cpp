#include "scenarios/cli/support/command_line.hpp"
#include "scenarios/present/catalogue.hpp"
#include "scenarios/spec/options.hpp"
#include "scenarios/spec/plugins.hpp"

namespace tutti::scenarios {
namespace {

int run_algorithms_command(CommandLine& line) {
  std::vector<Collective> collectives(all_collectives.begin(), all_collectives.end());
  Format format = Format::table;
  line.single("COLLECTIVE", "", "only this collective",
              [&](const std::string& name) { collectives = {parse_collective(name)}; });
  declare_plugins(line);
  declare_format(line, format);
  line.parse();

  print(list_algorithms(collectives), format);
  return 0;
}

}  // namespace

Command algorithms_command() {
  return {.name = "algorithms",
          .summary = "list the algorithms, with their costs, traits and parameters",
          .examples = "tutti algorithms allreduce",
          .run = run_algorithms_command};
}

}  // namespace tutti::scenarios

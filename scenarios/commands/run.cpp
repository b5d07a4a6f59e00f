#include "scenarios/cli/answering.hpp"
#include "scenarios/cli/command_line.hpp"
#include "scenarios/plugins.hpp"
#include "scenarios/study/scenario_file.hpp"
#include "scenarios/study/shipped.hpp"

namespace tutti::scenarios {
namespace {

int run(CommandLine& line) {
  std::string name;
  bool list = false;
  bool show = false;
  Overrides overrides;
  Answering answering;
  line.text("SCENARIO", "", "a scenario file, or the name of a shipped one", name);
  line.toggle("--list", "list the shipped scenarios", list);
  line.toggle("--show", "print a shipped scenario's file, to start your own from", show);
  overrides.declare(line);
  declare_plugins(line);
  answering.declare(line);
  answering.runner.declare_tuning(line);
  line.parse();

  if (list) {
    print(list_shipped_scenarios(), answering.format);
  } else if (name.empty()) {
    throw InputError("name a scenario file, or one of these:\n" + list_shipped_scenarios().text);
  } else if (show) {
    print(shipped_scenario(name));
  } else {
    answering.print_answer(load_scenario(name, overrides));
  }
  return 0;
}

}  // namespace

Command run_command() {
  return {.name = "run",
          .summary = "every study in a scenario file",
          .examples =
              "tutti run --list\n"
              "tutti run demo --set spines=8\n"
              "tutti run demo --show > mine.yaml",
          .run = run};
}

}  // namespace tutti::scenarios

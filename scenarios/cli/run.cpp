#include "scenarios/cli/support/answering.hpp"
#include "scenarios/cli/support/command_line.hpp"
#include "scenarios/present/shipped.hpp"
#include "scenarios/present/workload/workload.hpp"
#include "scenarios/scenario_file.hpp"
#include "scenarios/spec/plugins.hpp"
#include "scenarios/spec/shipped.hpp"

namespace tutti::scenarios {
namespace {

int run_run_command(CommandLine& line) {
  std::string name;
  bool list = false;
  bool show = false;
  bool print_workload = false;
  Overrides overrides;
  Answering answering;
  line.text("SCENARIO", "", "a scenario file, or the name of a shipped one", name);
  line.toggle("--list", "list the shipped scenarios", list);
  line.toggle("--show", "print a shipped scenario's file, as a starting point for your own", show);
  line.toggle("--print-workload",
              "print a training study's steps as a workload scenario that you can edit",
              print_workload);
  overrides.declare(line);
  declare_plugins(line);
  answering.declare(line);
  declare_tuning(line, answering.options);
  line.parse();

  if (list) {
    print(results_of(shipped_scenarios()), answering.format);
  } else if (name.empty()) {
    throw InputError("name a scenario file, or one of these:\n" +
                     results_of(shipped_scenarios()).text);
  } else if (show) {
    print(shipped_scenario(name));
  } else if (print_workload) {
    print(workloads_as_yaml(load_scenario(name, overrides)));
  } else {
    answering.print_answer(load_scenario(name, overrides));
  }
  return 0;
}

}  // namespace

Command run_command() {
  return {.name = "run",
          .summary = "run all studies of a scenario file, or of a shipped scenario",
          .examples =
              "tutti run --list\n"
              "tutti run demo --set spines=8\n"
              "tutti run demo --show > mine.yaml",
          .run = run_run_command};
}

}  // namespace tutti::scenarios

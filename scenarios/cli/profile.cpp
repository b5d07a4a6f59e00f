#include "scenarios/cli/support/answering.hpp"
#include "scenarios/cli/support/command_line.hpp"
#include "scenarios/profile_answer.hpp"

namespace tutti::scenarios {
namespace {

int run_profile_command(CommandLine& line) {
  std::string path;
  Format format = Format::table;
  Outputs outputs;
  line.text("FOLDER", "", "a recording, from 'tutti launch --record' or TUTTI_RECORD", path)
      .required = true;
  declare_format(line, format);
  outputs.declare(line, /*traces=*/false);
  line.text("--trace", "FILE.json", "also write a timeline for Perfetto", outputs.trace);
  line.parse();

  deliver(answer_profile(path, outputs), format);
  return 0;
}

}  // namespace

Command profile_command() {
  return {.name = "profile",
          .summary = "show where a recorded job spent its time, and which rank was late",
          .examples =
              "tutti launch -n 2 --record job -- tutti bench allreduce --sizes 1KiB &&\n"
              "tutti profile job\n"
              "tutti profile job --report profile.html --trace timeline.json",
          .run = run_profile_command};
}

}  // namespace tutti::scenarios

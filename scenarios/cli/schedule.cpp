#include "scenarios/present/schedule.hpp"

#include "algorithms/base/files.hpp"
#include "scenarios/cli/support/command_line.hpp"
#include "scenarios/cli/support/progress.hpp"
#include "scenarios/spec/schedule_options.hpp"

namespace tutti::scenarios {
namespace {

int run_schedule_command(CommandLine& line) {
  ScheduleOptions options;
  ClusterOptions cluster;
  StudyOptions work;
  std::string output;
  Format format = Format::table;
  line.single("COLLECTIVE", "", "allreduce, allgather, reduce-scatter or alltoall",
              [&](const std::string& name) { options.request.collective = parse_collective(name); })
      .required = true;
  cluster.declare(line);
  options.declare(line);
  declare_tuning(line, work);
  line.text("--output", "FILE", "the XML file to write", output).required = true;
  declare_format(line, format);
  line.parse();

  const PlacedJob job = options.place(cluster.load().cluster);
  detail::check_writable(output);
  const ExportedSchedule schedule = [&] {
    ProgressBar progress;
    work.on_progress = progress.callback();
    return export_schedule(job, options.request, work);
  }();
  detail::write_file(output, schedule.xml);
  print(results_of(options.request, job.ranks(), schedule), format);
  for (const std::string& warning : warnings_about(schedule)) warn(warning);
  return 0;
}

}  // namespace

Command schedule_command() {
  return {.name = "schedule",
          .summary = "prove an algorithm's schedule for a job, and write it as MSCCL XML",
          .examples =
              "tutti schedule allgather --algorithms forest --cluster "
              "switch:hosts=1,bandwidth=200Gbps,host=a100-4 --output trees.xml",
          .run = run_schedule_command};
}

}  // namespace tutti::scenarios

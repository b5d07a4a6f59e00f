#include <fmt/core.h>

#include <filesystem>
#include <tutti/error.hpp>

#include "algorithms/base/text.hpp"
#include "algorithms/recording/archive.hpp"
#include "algorithms/recording/folder.hpp"
#include "real/job/environment.hpp"
#include "real/launch/agent.hpp"
#include "scenarios/cli/support/command_line.hpp"
#include "scenarios/measure/emulation/launch_request.hpp"
#include "scenarios/present/emulation.hpp"
#include "scenarios/spec/job_settings.hpp"
#include "scenarios/spec/options.hpp"

namespace tutti::scenarios {
namespace {

std::string setting_of(const std::string& text) {
  if (text.empty() || text.starts_with('=')) throw InputError("write NAME or NAME=VALUE");
  if (text.find('=') != std::string::npos) return text;
  const char* value = std::getenv(text.c_str());
  if (value == nullptr) throw InputError(fmt::format("{} is not set", text));
  return text + "=" + value;
}

std::vector<std::string> words_of(const std::string& text) {
  std::vector<std::string> words;
  for (const std::string_view word : detail::split(text, ' ')) {
    if (!word.empty()) words.emplace_back(word);
  }
  if (words.empty()) throw InputError("the value is empty");
  return words;
}

std::vector<std::string> cluster_variables(const ClusterOptions& cluster) {
  std::error_code ignored;
  const std::filesystem::path file = std::filesystem::canonical(cluster.description, ignored);
  const bool is_file = std::filesystem::is_regular_file(file, ignored);
  // A pipe cannot be read again.
  if (!is_file && std::filesystem::exists(cluster.description, ignored)) return {};
  return {"TUTTI_CLUSTER=" + (is_file ? file.string() : cluster.description),
          "TUTTI_CLUSTER_SET=" + detail::joined(cluster.overrides, "\n"),
          "TUTTI_CLUSTER_OPTIONAL=1"};
}

void require(bool condition, const char* otherwise) {
  if (!condition) throw InputError(otherwise);
}

// The ranks write the archive themselves, unless one of them has crashed.
void finish_recording(const std::filesystem::path& folder) {
  try {
    recording::archive_what_is_left(folder);
    if (exists(folder / recording::anchor_name)) return;
    warn(
        fmt::format("{} has no recording: no rank connected there, by tutti::connect or under the "
                    "preload library",
                    folder.string()));
  } catch (const Error& error) {
    warn(error.what());
  }
}

int run_launch_command(CommandLine& line) {
  LaunchRequest request;
  launch::LaunchPlan& plan = request.plan;
  ClusterOptions cluster;
  JobSettings settings;
  std::string placement;
  Rank ranks_per_host = 0;
  std::string record = detail::variable("TUTTI_RECORD").value_or("");
  bool no_label = false;
  bool as_agent = false;
  for (const char* name : {"PATH", "LD_LIBRARY_PATH"}) {
    if (std::getenv(name) != nullptr) plan.environment.push_back(setting_of(name));
  }

  line.number("-n,--ranks", "ranks to start (default: all that the hostfile or cluster holds)",
              request.job.ranks, 1, real::max_ranks);
  line.number("--min-ranks", "keep the job running while at least N ranks are left (default: all)",
              plan.min_ranks, 1, real::max_ranks);
  line.text("--hostfile", "FILE", "hosts to start the ranks on: name, name:4 or name slots=4",
            request.hostfile);
  line.number("--ranks-per-host", "ranks on a host that states no slots (default: 1)",
              ranks_per_host, 1, real::max_ranks);
  line.single("--rsh", "COMMAND", "the remote shell (default: ssh -x -o BatchMode=yes)",
              [&](const std::string& text) { plan.remote_shell = words_of(text); });
  line.text("--address", "HOST", "how other hosts reach this one (default: by the route to them)",
            plan.address);
  line.single("-x,--env", "NAME[=VALUE]", "a variable for the ranks; repeatable",
              [&](const std::string& text) { plan.environment.push_back(setting_of(text)); })
      .repeatable = true;
  line.toggle("--no-label", "print the ranks' lines without '[2] '", no_label);
  line.text("--record", "FOLDER", "record the ranks' calls there, for profile and replay", record);
  settings.declare(line);
  cluster.declare(line, false);
  line.text("--placement", "NAME",
            "how to place the ranks: block (default), cyclic, scattered, random, or a hostfile",
            placement);
  declare_seed(line, request.job.seed);
  line.toggle("--emulate", "run on the cluster as a shaped network of namespaces", request.emulate);
  line.toggle("--mpirun",
              "let Open MPI start the emulated ranks; PROGRAM may begin with mpirun's flags",
              request.mpirun);
  line.toggle("--agent", "for the launcher's own use on each host", as_agent);
  line.rest("PROGRAM", "what each rank runs, with its arguments", plan.command);
  line.parse();

  if (as_agent) {
    launch::serve_as_agent(plan.command);
    return 0;
  }
  const bool has_cluster = !cluster.description.empty();
  const bool has_hosts = has_cluster || !request.hostfile.empty();
  require(has_hosts || request.job.ranks > 0, "say how many ranks: -n N, --hostfile or --cluster");
  require(has_hosts || ranks_per_host == 0, "--ranks-per-host needs --hostfile or --cluster");
  require(has_cluster || !request.emulate, "--emulate needs --cluster");
  require(has_cluster || placement.empty(), "--placement needs --cluster");
  require(has_cluster || cluster.overrides.empty(), "--set needs --cluster");
  require(placement.empty() || request.hostfile.empty(),
          "--hostfile places the ranks already; leave out --placement");
  require(request.emulate || !request.mpirun, "--mpirun needs --emulate");
  require(!request.mpirun || plan.min_ranks == 0,
          "--min-ranks cannot be used with --mpirun, which ends the job when it loses a rank");
  require(!request.emulate || plan.address.empty(), "--address cannot be used with --emulate");

  // The values of --env come after these, and so override them.
  std::vector<std::string> variables = settings.variables();
  if (!record.empty()) {
    record = std::filesystem::absolute(record);
    variables.push_back("TUTTI_RECORD=" + record);
  }
  if (has_cluster) std::ranges::move(cluster_variables(cluster), std::back_inserter(variables));
  plan.environment.insert(plan.environment.begin(), variables.begin(), variables.end());
  const real::Settings checked =
      real::read_job_wide_settings(settings.options, settings.tuning.entries());
  require(checked.transport != "mpi" || request.mpirun,
          "transport mpi needs MPI's own launcher: mpirun -np N PROGRAM");
  plan.timeout = checked.timeout;
  plan.label = !no_label;
  plan.agent = {std::filesystem::read_symlink("/proc/self/exe"), "launch", "--agent", "--"};
  if (!placement.empty()) request.job.placement = placement;
  if (ranks_per_host > 0) request.job.ranks_per_host = ranks_per_host;
  if (has_cluster) request.cluster = cluster.load().cluster;
  request.warn = warn;
  request.on_deviations = [](const Deviations& deviations) {
    std::ranges::for_each(warnings_of(deviations), warn);
  };
  if (record.empty()) return launch_job(std::move(request));
  recording::otf2();  // fails before the job starts if the OTF2 module cannot be loaded
  recording::prepare_folder(record);
  const int status = launch_job(std::move(request));
  finish_recording(record);
  return status;
}

}  // namespace

Command launch_command() {
  return {.name = "launch",
          .summary = "start a program's ranks: here, on other hosts, or on an emulated cluster",
          .examples =
              "tutti launch -n 4 -- printenv TUTTI_RANK\n"
              "tutti launch --hostfile hosts -- ./train\n"
              "tutti launch --emulate --cluster switch:hosts=4,bandwidth=100Mbps -- ./train",
          .run = run_launch_command};
}

}  // namespace tutti::scenarios

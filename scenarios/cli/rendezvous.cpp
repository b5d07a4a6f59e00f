#include <fmt/core.h>
#include <poll.h>

#include "algorithms/base/place.hpp"
#include "algorithms/base/text.hpp"
#include "algorithms/base/values.hpp"
#include "real/common/roster.hpp"
#include "real/launch/process.hpp"
#include "real/rendezvous/server.hpp"
#include "scenarios/cli/support/command_line.hpp"

namespace tutti::scenarios {
namespace {

using real::JobEvent;

std::string log_line(const JobEvent& event) {
  switch (event.kind) {
    case JobEvent::Kind::started: return "started";
    case JobEvent::Kind::log: return fmt::format("[{}] {}", event.rank, event.text);
    case JobEvent::Kind::refused: return "refused a newcomer: " + event.text;
    case JobEvent::Kind::failed: return "failed: " + event.text;
    case JobEvent::Kind::aborted:
      return real::describe_abort(fmt::format("rank {}", event.rank), event.status, event.text);
    case JobEvent::Kind::expelled:
      return fmt::format("rank {} was expelled from the job", event.rank);
    case JobEvent::Kind::shrank: return event.text;
    case JobEvent::Kind::finished: break;
  }
  return "finished";
}

int run_rendezvous_command(CommandLine& line) {
  real::ServerOptions options;
  line.text("--listen", "HOST:PORT",
            "port 0 takes a free one, and :PORT every interface (default: 127.0.0.1:0)",
            options.address);
  line.toggle("--insecure", "listen beyond loopback although TUTTI_TOKEN is not set",
              options.insecure);
  line.parse();

  options.token = detail::variable("TUTTI_TOKEN").value_or("");
  if (const auto insecure = detail::variable("TUTTI_INSECURE")) {
    options.insecure |=
        detail::at_place("TUTTI_INSECURE", [&] { return detail::parse_bool(*insecure); });
  }
  // Jobs go on even if nobody reads the log any more.
  options.on_event = [](const JobEvent& event) {
    launch::write_all(1, fmt::format("{}{}\n", event.job.empty() ? "" : "job " + event.job + ": ",
                                     log_line(event)));
  };
  launch::raise_file_limit();
  launch::SignalQueue signals{SIGINT, SIGTERM, SIGHUP};
  const real::RendezvousServer server{options};
  print(fmt::format("listening on {}\n", server.address()));
  for (pollfd file{signals.get(), POLLIN, 0}; signals.take() == 0;) poll(&file, 1, -1);
  return 0;
}

}  // namespace

Command rendezvous_command() {
  return {.name = "rendezvous",
          .summary = "run a server where the ranks of jobs from other launchers meet",
          .examples =
              "tutti rendezvous\n"
              "TUTTI_TOKEN=$(cat token) tutti rendezvous --listen :7400",
          .run = run_rendezvous_command};
}

}  // namespace tutti::scenarios

#include "scenarios/measure/emulation/launch_request.hpp"

#include <fmt/core.h>

#include <tutti/error.hpp>

#include "algorithms/base/files.hpp"
#include "algorithms/base/workers.hpp"
#include "real/common/settings.hpp"
#include "real/launch/hosts.hpp"
#include "scenarios/measure/emulation/network.hpp"
#include "sim/formats/importers/hostfile.hpp"
#include "sim/formats/job.hpp"
#include "sim/model/names.hpp"

namespace tutti::scenarios {
namespace {

constexpr std::size_t max_local_ranks = 4096;

std::vector<std::string> hosts_in_file(const LaunchRequest& request) {
  const std::string& path = request.hostfile;
  const Job& job = request.job;
  const std::string text = detail::read_text_file(path);
  const topology::Source source{text, path};
  const std::size_t wanted = job.ranks > 0 ? job.ranks : real::max_ranks + 1;
  std::vector<std::string> names;
  const std::vector<std::string> notes =
      read_hostfile(source, [&](const topology::HostfileLine& line) {
        const std::size_t slots = line.slots > 0 ? line.slots : job.ranks_per_host;
        names.insert(names.end(), std::min(slots, wanted - names.size()), line.host);
      });
  std::ranges::for_each(notes, request.warn);
  if (names.size() > real::max_ranks) {
    source.fail(0, fmt::format("a job has at most {} ranks", real::max_ranks));
  }
  if (names.size() < static_cast<std::size_t>(job.ranks)) {
    source.fail(0, fmt::format("{} ranks do not fit in its {} slots", job.ranks, names.size()));
  }
  return names;
}

std::vector<launch::Host> on_this_machine(std::size_t ranks) {
  if (ranks > max_local_ranks) {
    throw InputError(fmt::format("{} ranks are more than the {} that may run on one machine", ranks,
                                 max_local_ranks));
  }
  return launch::hosts_from_names(std::vector<std::string>(ranks, "localhost"));
}

}  // namespace

int launch_job(LaunchRequest request) {
  launch::LaunchPlan& plan = request.plan;
  std::optional<topology::Placement> placement;
  if (request.cluster) {
    if (!request.hostfile.empty()) request.job.placement = request.hostfile;
    placement = topology::place(*request.cluster, request.job);
    for (const topology::RankLocation location : placement->locations) {
      plan.locations.push_back(topology::location_name(*request.cluster, location.host));
    }
  }
  plan.hosts = request.hostfile.empty() || request.emulate
                   ? on_this_machine(placement ? placement->ranks() : request.job.ranks)
                   : launch::hosts_from_names(hosts_in_file(request));
  if (!request.emulate) return run_job(plan);

  Wiring wiring = wiring_of(*request.cluster, *placement, detail::usable_cores());
  if (request.on_deviations) request.on_deviations(wiring.deviations);
  EmulatedNetwork network{std::move(wiring)};
  if (request.mpirun) {
    network.place_ranks_with_mpirun(plan, *placement);
  } else {
    network.place_ranks(plan, *placement);
  }
  return run_job(plan);
}

}  // namespace tutti::scenarios

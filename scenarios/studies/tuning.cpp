#include "scenarios/studies/tuning.hpp"

#include <fmt/core.h>

#include <array>
#include <tutti/registry.hpp>

#include "algorithms/base/spelling.hpp"
#include "algorithms/base/text.hpp"
#include "algorithms/runtime/domain_split.hpp"
#include "algorithms/runtime/topology_order.hpp"
#include "scenarios/spec/checks.hpp"
#include "scenarios/studies/open_mpi.hpp"
#include "scenarios/studies/parameter_search.hpp"
#include "scenarios/studies/prediction.hpp"
#include "scenarios/studies/runner.hpp"
#include "scenarios/studies/winners.hpp"
#include "sim/model/topology.hpp"

namespace tutti::scenarios {
namespace {

constexpr auto target_names = std::to_array<std::string_view>({"tutti", "openmpi"});

Rank ranks_of(const std::vector<Setting>& settings) {
  const Rank ranks = settings.front().placement().ranks();
  for (const Setting& setting : settings) {
    if (setting.placement().ranks() == ranks) continue;
    throw InputError(
        fmt::format("--placement: {} has {} ranks and {} has {}, but a file is tuned for one count",
                    settings.front().placement_name, ranks, setting.placement_name,
                    setting.placement().ranks()));
  }
  if (ranks < 2) throw InputError("a job of one rank has nothing to tune; see --ranks-per-host");
  return ranks;
}

bool in_topology_order(const Setting& setting) {
  return detail::TopologyOrder::of(Group{setting.placement().hierarchy}).is_rank_order;
}

bool has_levels(const Setting& setting) {
  const Group group{setting.placement().hierarchy};
  return detail::TopologyOrder::of(group).group->cached<detail::Split>().divides();
}

bool has_parameter(const Algorithm& algorithm, std::string_view name) {
  return std::ranges::count(algorithm.parameters, name, &Parameter::name) > 0;
}

std::vector<std::string> tutti_candidates(const TuneRequest& request,
                                          const CollectiveStudy& study) {
  const Collective collective = study.collective;
  if (algorithms_for(collective).size() < 2) return {};
  const bool order_matters = !std::ranges::all_of(request.settings, in_topology_order);
  std::vector<std::string> names;
  for (const std::string& text : algorithms_of(study)) {
    if (text == "auto") continue;
    const Choice choice{collective, text};
    const Algorithm& algorithm = choice.algorithm();
    if (request.keep_order && reduces(collective) && !algorithm.traits.keeps_order) continue;
    // With no level to use, it only runs another algorithm.
    if (asks_for_all(study) && has_parameter(algorithm, "levels") &&
        std::ranges::none_of(request.settings, has_levels))
      continue;
    if (asks_for_all(study) && std::ranges::all_of(request.settings, [&](const Setting& setting) {
          return plans_in_vain(algorithm, study, setting);
        }))
      continue;
    // `order=topology` comes first, and so wins a tie: it also suits placements that were not
    // tried.
    const bool reorders = asks_for_all(study) && has_parameter(algorithm, "order");
    if (reorders) names.push_back(text + ":order=topology");
    if (!reorders || order_matters) names.push_back(text);
  }
  if (asks_for_all(study) && !request.keep_order) names.emplace_back("auto");
  return names;
}

std::vector<CollectiveStudy> studies_of(const TuneRequest& request) {
  refuse_nccl(request.study.algorithms);
  if (request.unsafe && request.target != TuneTarget::open_mpi)
    throw InputError("--unsafe applies only to --for openmpi");
  const bool named = !request.collectives.empty();
  if (!named && !asks_for_all(request.study)) {
    throw InputError("--algorithms: name their collective too, as in 'tutti tune allreduce'");
  }
  std::vector<CollectiveStudy> studies;
  for (const Collective collective : all_collectives) {
    if (named && std::ranges::count(request.collectives, collective) == 0) continue;
    CollectiveStudy study = request.study;
    study.collective = collective;
    study.algorithms = request.target == TuneTarget::tutti
                           ? tutti_candidates(request, study)
                           : open_mpi_candidates(study, request.unsafe, request.keep_order);
    if (study.algorithms.empty() && named) {
      throw InputError(fmt::format("{} has no algorithms for {} to choose from{}",
                                   target_names[static_cast<std::size_t>(request.target)],
                                   name_of(collective),
                                   request.keep_order ? " that keep order" : ""));
    }
    if (study.algorithms.empty()) continue;
    element_of(study);
    studies.push_back(std::move(study));
  }
  return studies;
}

void note_untried(const Grids& grids, bool worker_died, TuneResult& result) {
  std::vector<std::string> names;
  for (const Grid& grid : grids) {
    for (const SizeResult& at : grid.sizes) {
      for (const std::size_t i : left_out_at(at)) {
        if ((at.algorithms[i].skip->cause != Skip::Cause::too_many_messages) == worker_died)
          detail::add_once(names, at.algorithms[i].name);
      }
    }
  }
  if (!names.empty())
    result.untried.push_back({grids.front().study->collective, names, worker_died});
}

void note_open_mpi_hazards(const RangeTable& table, TuneResult& result) {
  for (const SizeRange& range : table.ranges) {
    const auto hazard = open_mpi_algorithm(table.collective, range).hazard;
    if (hazard != OpenMpiAlgorithm::Hazard::none)
      detail::add_once(result.hazards[hazard], table.collective);
  }
}

}  // namespace

TuneTarget parse_tune_target(std::string_view name) {
  return static_cast<TuneTarget>(detail::index_of_name("library", name, target_names));
}

TuneResult tune(const TuneRequest& request, StudyOptions options) {
  // Speedups are over the model's choice, whatever TUTTI_TUNING says.
  options.tuning = TuningFile{};
  TuneResult result;
  result.ranks = ranks_of(request.settings);
  for (const Setting& setting : request.settings)
    detail::add_once(result.hosts, setting.placement().hierarchy.domains(0));
  const std::vector<CollectiveStudy> studies = studies_of(request);
  const bool searches = request.target == TuneTarget::tutti && asks_for_all(request.study);
  Stages stages{options};
  std::size_t stages_left = studies.size() * (searches ? 2 : 1);
  for (const CollectiveStudy& study : studies) {
    Grids grids = run_study(study, request.settings, stages.next_of(stages_left--));
    if (searches) search_parameters(grids, stages.next_of(stages_left--));
    // The winner among some of the candidates would be misleading.
    result.interrupted = options.stopped();
    if (result.interrupted) break;
    const RangeTable& table = result.tables.emplace_back(range_table_of(grids));
    for (const bool worker_died : {false, true}) note_untried(grids, worker_died, result);
    if (request.target == TuneTarget::open_mpi) note_open_mpi_hazards(table, result);
  }
  const auto& assumed = request.settings.front().cluster().topology().assumed;
  result.overhead_assumed =
      std::ranges::count(assumed, "host.overhead", &topology::Assumption::key) > 0;
  return result;
}

}  // namespace tutti::scenarios

#include "scenarios/prediction/grid.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <tutti/registry.hpp>

#include "algorithms/core/layout.hpp"
#include "algorithms/selection/tuning.hpp"
#include "sim/topology/bound.hpp"
#include "sim/topology/describe.hpp"

namespace tutti::scenarios {
namespace {

struct Piece {
  const Grid* grid = nullptr;
  SizeOutcomes* at = nullptr;
  std::size_t algorithm = 0;
  double messages = 0;
};

Grid empty_grid(const CollectiveStudy& study, const Setting& setting) {
  Grid grid{&study, &setting, study.algorithms.list(study.collective), {}};
  const Rank ranks = setting.placement.ranks();
  const Rank root = study.call.root_among(ranks);
  const Bytes element{study.call.element(study.collective).size};
  for (const Bytes asked : study.sizes.list()) {
    const Bytes size{detail::count_for_size(study.collective, asked, element, ranks) *
                     element.value};
    if (!grid.sizes.empty() && grid.sizes.back().size == size) continue;
    grid.sizes.push_back(
        {asked, size,
         topology::lower_bound(setting.cluster, setting.placement, study.collective, size, root),
         std::vector<Outcome>(grid.algorithms.size())});
  }
  return grid;
}

void skip_as_too_large(Outcome& outcome, const std::string& reason) {
  outcome.skipped = reason;
  outcome.too_large = true;
}

// A local copy costs the simulator about an eighth of a message.
double messages_of(const Choice& choice, const Shape& shape) {
  if (choice.algorithm().cost == nullptr) return 0;
  const Cost cost = choice.algorithm().cost(shape, choice);
  return std::ceil(cost.messages + (cost.copies / 8));
}

// Resolves `auto`, skips what cannot or should not run, and adds the rest to `pieces`.
void plan(Grid& grid, const selection::Tuning* tuning, std::uint64_t max_messages,
          std::vector<Piece>& pieces) {
  const Group group{grid.setting->placement.hierarchy};
  const Element element = grid.study->call.element(grid.study->collective);
  for (SizeOutcomes& at : grid.sizes) {
    const Shape shape{.collective = grid.study->collective,
                      .group = &group,
                      .count = at.size.value / element.size,
                      .element_size = {element.size},
                      .root = grid.study->call.root,
                      .commutative = element.commutative};
    for (std::size_t i = 0; i < grid.algorithms.size(); ++i) {
      Outcome& outcome = at.outcomes[i];
      if (grid.algorithms[i] == "auto") {
        const Selection selection = select(shape, tuning);
        outcome.chosen = selection.choice.text();
        outcome.reason = selection.reason;
      }
      const Choice choice = grid.case_of(at, i).choice;
      outcome.skipped = choice.refusal(shape);
      if (!outcome.skipped.empty()) continue;
      const double messages = messages_of(choice, shape);
      if (messages > static_cast<double>(max_messages)) {
        skip_as_too_large(
            outcome,
            fmt::format(
                "it sends more messages than the limit of {}; --max-messages {:.0f} lifts it",
                to_text(max_messages), messages));
      } else {
        pieces.push_back({&grid, &at, i, std::max<double>(messages, shape.ranks())});
      }
    }
  }
}

Bottleneck bottleneck_of(const Cluster& cluster, const sim::Prediction& prediction) {
  Bottleneck busiest;
  const auto consider = [&](bool is_link, std::size_t id, double bytes, Bandwidth rate) {
    // Of equally busy ones the first is named, whatever the rounding.
    const Seconds busy{bytes / rate.value};
    if (busy > (1 + 1e-9) * busiest.busy) busiest = {is_link, static_cast<std::uint32_t>(id), busy};
  };
  for (topology::LinkId id = 0; id < prediction.link_bytes.size(); ++id) {
    if (prediction.link_bytes[id] == 0) continue;
    const topology::Link link = topology::link(cluster, id);
    if (link.shared) consider(true, id, prediction.link_bytes[id], link.goodput);
  }
  for (std::size_t host = 0; host < prediction.host_bytes.size(); ++host) {
    consider(false, host, prediction.host_bytes[host],
             topology::host_model(cluster).memory_bandwidth);
  }
  return busiest;
}

std::vector<double> bytes_by_level(const topology::Topology& topology,
                                   const sim::Prediction& prediction) {
  std::vector<double> bytes(topology.level_names.size());
  for (const double inside : prediction.host_bytes) bytes.front() += inside;
  for (std::size_t link = 0; link < prediction.link_bytes.size(); ++link) {
    bytes[topology.cables[link / 2].level] += prediction.link_bytes[link];
  }
  return bytes;
}

std::vector<float> link_loads(const Cluster& cluster, const sim::Prediction& prediction) {
  std::vector<float> loads(prediction.link_bytes.size());
  for (topology::LinkId id = 0; id < loads.size(); ++id) {
    if (prediction.link_bytes[id] == 0) continue;
    const Bandwidth rate{prediction.link_bytes[id] / prediction.seconds.value};
    loads[id] = static_cast<float>(rate / topology::link(cluster, id).goodput);
  }
  return loads;
}

// In a worker. The result is empty if there were too many messages.
std::string simulate(const Piece& piece, std::uint64_t max_messages, bool with_link_loads) {
  const Setting& setting = *piece.grid->setting;
  sim::Case what = piece.grid->case_of(*piece.at, piece.algorithm);
  what.max_messages = max_messages;
  try {
    const sim::Prediction prediction = sim::predict(setting.cluster, setting.placement, what);
    const Explanation explanation{prediction.seconds, prediction.messages, prediction.critical_path,
                                  bottleneck_of(setting.cluster, prediction)};
    return pack(std::vector{explanation}) +
           pack(bytes_by_level(setting.cluster.topology(), prediction)) +
           (with_link_loads ? pack(link_loads(setting.cluster, prediction)) : "");
  } catch (const sim::TooManyMessages&) {
    return "";
  } catch (const CommunicationError& error) {
    throw CommunicationError(
        fmt::format("{} at {}: {}", what.choice.text(), to_string(piece.at->size), error.what()));
  }
}

Row explanation_fields(const Grid& grid, const SizeOutcomes& at, const Outcome& outcome) {
  const Explanation& result = *outcome.result;
  const Cluster& cluster = grid.setting->cluster;
  Row by_level;
  for (std::size_t level = 0; level < outcome.bytes_by_level.size(); ++level) {
    by_level.push_back({cluster.topology().level_names[level], outcome.bytes_by_level[level]});
  }
  const sim::CriticalPath& path = result.critical_path;
  const auto rate = [&](Bandwidth value) { return at.size.value == 0 ? Bandwidth{} : value; };
  return {{"seconds", result.seconds},
          {"algbw", rate(at.size / result.seconds)},
          {"busbw", rate(grid.bus_bandwidth(at.size, result.seconds))},
          {"messages", result.messages},
          {"lower_bound_seconds", at.lower_bound},
          {"bound_ratio", result.seconds / at.lower_bound},
          {"dominant", dominant_of(result).name},
          {"bottleneck", name_of(result.bottleneck, cluster)},
          {"bottleneck_seconds", result.bottleneck.busy},
          {"bytes_by_level", by_level},
          {"critical_path", Row{{"latency", path.latency},
                                {"bandwidth", path.bandwidth},
                                {"reduction", path.reduction},
                                {"straggling", path.straggling}}}};
}

}  // namespace

sim::Case Grid::case_of(const SizeOutcomes& at, std::size_t algorithm) const {
  const std::string& chosen = at.outcomes[algorithm].chosen;
  const Element element = study->call.element(study->collective);
  return {.choice = Choice{study->collective, chosen.empty() ? algorithms[algorithm] : chosen},
          .count = at.size.value / element.size,
          .element = element,
          .root = study->call.root};
}

Bandwidth Grid::bus_bandwidth(Bytes size, Seconds time) const {
  return detail::bus_factor(study->collective, setting->placement.ranks()) * (size / time);
}

std::vector<Grid> predict_grids(const CollectiveStudy& study, const std::vector<Setting>& settings,
                                const Runner& runner, bool with_link_loads) {
  std::vector<Grid> grids;
  for (const Setting& setting : settings) grids.push_back(empty_grid(study, setting));
  std::vector<Piece> pieces;
  const auto tuning = runner.tuning ? runner.tuning : selection::Tuning::from_environment();
  for (Grid& grid : grids) plan(grid, tuning.get(), runner.max_messages, pieces);

  // Quick cases first, so that an interruption leaves the most rows.
  std::ranges::stable_sort(pieces, {}, &Piece::messages);
  std::vector<double> weights;
  for (const Piece& piece : pieces) weights.push_back(piece.messages);

  const auto work = [&](std::size_t i) {
    return simulate(pieces[i], runner.max_messages,
                    with_link_loads && pieces[i].at == &pieces[i].grid->sizes.back());
  };
  const auto keep = [&](std::size_t i, std::string_view bytes) {
    Outcome& outcome = pieces[i].at->outcomes[pieces[i].algorithm];
    if (bytes.empty()) {
      return skip_as_too_large(
          outcome,
          fmt::format("it sends more messages than the limit of {}; --max-messages lifts it",
                      to_text(runner.max_messages)));
    }
    outcome.result = unpack<Explanation>(bytes, 1).front();
    outcome.bytes_by_level =
        unpack<double>(bytes, pieces[i].grid->setting->cluster.topology().level_names.size());
    outcome.link_loads = unpack<float>(bytes);
  };
  runner.run(name_of(study.collective), weights, work, keep);
  return grids;
}

std::string name_of(const Bottleneck& bottleneck, const Cluster& cluster) {
  if (bottleneck.busy.value == 0) return "none";
  if (bottleneck.is_link) return topology::link_name(cluster, bottleneck.id);
  return "memory of " + cluster.topology().names[bottleneck.id];
}

Dominant dominant_of(const Explanation& result) {
  const sim::CriticalPath& path = result.critical_path;
  if (result.seconds.value == 0) return {"latency", 0};
  const auto parts = std::to_array<Dominant>({{"latency", path.latency / result.seconds},
                                              {"bandwidth", path.bandwidth / result.seconds},
                                              {"reduction", path.reduction / result.seconds},
                                              {"straggling", path.straggling / result.seconds}});
  return std::ranges::max(parts, {}, &Dominant::share);
}

Row row_of(const Grid& grid, const SizeOutcomes& at, std::size_t algorithm) {
  const Outcome& outcome = at.outcomes[algorithm];
  Row row{{"collective", name_of(grid.study->collective)},
          {"algorithm", grid.algorithms[algorithm]}};
  if (!outcome.chosen.empty())
    append(row, {{"chosen", outcome.chosen}, {"reason", outcome.reason}});
  append(row, fields_of(*grid.setting));
  row.push_back({"bytes", at.size});
  append(row, outcome.result ? explanation_fields(grid, at, outcome)
                             : Row{{"skipped", outcome.skipped}});
  return row;
}

std::vector<Row> rows_of(const std::vector<Grid>& grids) {
  std::vector<Row> rows;
  for (const Grid& grid : grids) {
    for (const SizeOutcomes& at : grid.sizes) {
      for (std::size_t i = 0; i < at.outcomes.size(); ++i) {
        if (at.outcomes[i].result || !at.outcomes[i].skipped.empty())
          rows.push_back(row_of(grid, at, i));
      }
    }
  }
  return rows;
}

}  // namespace tutti::scenarios

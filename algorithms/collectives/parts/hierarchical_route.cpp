// The parameters of hierarchical algorithms, their defaults, and the phases that follow from them.
#include <fmt/core.h>

#include <limits>

#include "algorithms/collectives/parts/hierarchical.hpp"
#include "algorithms/collectives/parts/segments.hpp"
#include "algorithms/selection/rules.hpp"

namespace tutti::parts {
namespace {

using enum Collective;

constexpr std::size_t KiB = 1024;

// The root's own link bounds gather and scatter, so more leaders gain them nothing.
bool can_share_lead(Collective collective) {
  return collective != gather && collective != scatter && collective != barrier;
}

// What runs within a domain. `shared`: allreduce divides each segment among its leaders.
std::vector<Collective> local_phases(Collective collective, bool shared) {
  switch (collective) {
    case allreduce: return {shared ? reduce_scatter : reduce, shared ? allgather : broadcast};
    case allgather: return {gather, broadcast};
    case reduce_scatter: return {reduce, scatter};
    case barrier: return {barrier, barrier};
    default: return {collective};
  }
}

bool names_allreduce_phase(const Choice& choice, bool shared) {
  if (choice.algorithm().collective != allreduce) return false;
  if (shared) return choice.word("reduce-scatter") != "auto" || choice.word("allgather") != "auto";
  return choice.word("reduce") != "auto" || choice.word("broadcast") != "auto";
}

// The levels up to the first whose domains are so unlike that few of their ranks could lead.
int balanced_levels(const detail::Split& lowest) {
  if (!lowest.divides()) return 1;
  const detail::Split& next = lowest.across(0).cached<detail::Split>();
  if (!next.divides() || 2 * next.smallest() < next.largest()) return lowest.level() + 1;
  return balanced_levels(next);
}

// Calls `visit(phase, algorithm, times)` for the phases of one segment.
template <class Visit>
void for_each_phase(Shape shape, const Route& route, Visit visit) {
  shape.root = detail::TopologyOrder::of(*shape.group).positions[shape.root];
  shape.group = detail::TopologyOrder::of(*shape.group).group;
  shape.count /= route.segments;
  double times = 1;
  while (const detail::Split* split = route.split(*shape.group)) {
    const Rank sharers = shape.collective == allreduce && route.all_lead ? split->smallest() : 1;
    const Rank leader = shape.collective == allreduce ? 0 : route.leader(*split, shape.root);
    for (const Collective collective : local_phases(shape.collective, sharers > 1)) {
      for (Rank domain = 0; domain < split->domains(); ++domain) {
        Shape phase = shape;
        phase.collective = collective;
        phase.group = &split->local(domain);
        const bool holds_root =
            has_root(shape.collective) && domain == split->domain_of(shape.root);
        phase.root = holds_root ? split->index_of(shape.root) : leader % phase.ranks();
        if (has_blocks(shape.collective) && has_blocks(collective)) {
          phase.count = shape.count * phase.ranks() / shape.ranks();
        }
        if (phase.ranks() > 1) visit(phase, route.algorithm(phase, split), times);
      }
    }
    shape.root = split->domain_of(shape.root);
    shape.group = &split->across(leader);
    shape.count /= sharers;
    times *= sharers;
  }
  if (shape.ranks() > 1) visit(shape, route.algorithm(shape, nullptr), times);
}

std::vector<Parameter> parameters_of(Collective collective) {
  std::vector<Parameter> parameters{
      {.name = "levels",
       .default_value = "auto",
       .help = "how many levels to use: 1 for hosts, 2 for leaf switches too, and so on"}};
  if (can_share_lead(collective)) {
    parameters.push_back({.name = "leaders",
                          .kind = Parameter::Kind::word,
                          .default_value = "auto",
                          .help = "whether one rank of a domain works at the next level, or all",
                          .words = {"auto", "one", "all"}});
  }
  if (collective != barrier) parameters.push_back(segment_parameter());
  for (const Collective phase : all_collectives) {
    const auto runs = [&](bool shared) {
      return std::ranges::count(local_phases(collective, shared), phase) > 0;
    };
    const bool within = runs(false) || runs(true);
    if (!within && phase != collective) continue;
    parameters.push_back({.name = std::string{name_of(phase)},
                          .kind = Parameter::Kind::algorithms,
                          .default_value = "auto",
                          .help = within ? "its algorithm at each level, hosts first: a/b"
                                         : "the algorithm at the top"});
  }
  return parameters;
}

Cost cost_of(const Shape& shape, const Choice& choice) {
  Route route{shape, choice};
  // Segments differ only in their leaders, so a few stand for the rest.
  const bool round_robin = route.all_lead && shape.collective != allreduce;
  const std::size_t walked = round_robin ? std::min<std::size_t>(route.segments, 64) : 1;
  const double weight = static_cast<double>(route.segments) / static_cast<double>(walked);
  Cost all;
  for (; route.segment < walked; ++route.segment) {
    for_each_phase(shape, route, [&](const Shape& phase, const Choice& runs, double times) {
      const auto cost = runs.algorithm().cost;
      all = all +
            (weight * times * (cost != nullptr ? cost(phase, runs) : Cost{phase.ranks() - 1.0}));
    });
  }
  const bool in_order =
      detail::TopologyOrder::of(*shape.group).is_rank_order && route.segments == 1;
  if (has_blocks(shape.collective) && !in_order) {
    const double staging_ranks = has_root(shape.collective) ? 1 : shape.ranks();
    all.copies += staging_ranks * shape.ranks() * static_cast<double>(route.segments);
  }
  return all;
}

std::string refusal_of(const Shape& shape, const Choice& choice) {
  const auto names_algorithm = [&](const Parameter& parameter) {
    return parameter.kind == Parameter::Kind::algorithms && choice.word(parameter.name) != "auto";
  };
  std::string refusal;
  if (std::ranges::none_of(choice.algorithm().parameters, names_algorithm)) return refusal;
  if (names_allreduce_phase(choice, true) && choice.word("leaders") == "one") {
    return "with leaders=one it runs no reduce-scatter and no allgather";
  }
  for_each_phase(shape, {shape, choice}, [&](const Shape& phase, const Choice& runs, double) {
    const std::string why = runs.refusal(phase);
    if (why.empty() || !refusal.empty()) return;
    refusal = fmt::format("its {} among {} ranks cannot be {}: {}", name_of(phase.collective),
                          phase.ranks(), runs.text(), why);
  });
  return refusal;
}

}  // namespace

Route::Route(const Shape& shape, const Choice& settings) : choice(&settings) {
  const Collective collective = shape.collective;
  const std::size_t size = shape.size().value;
  const Group& group = *detail::TopologyOrder::of(*shape.group).group;
  const detail::Split& lowest = group.cached<detail::Split>();
  const auto local_ranks = static_cast<std::size_t>(std::max(1, lowest.largest()));

  if (can_share_lead(collective)) {
    const std::string& leaders = settings.word("leaders");
    const std::size_t worth_a_leader = collective == allreduce ? 2 * KiB : 32 * KiB;
    all_lead = size >= local_ranks * worth_a_leader;
    // Whoever names the algorithm of a phase wants that phase to run.
    const bool wants_all = names_allreduce_phase(settings, true);
    if (wants_all != names_allreduce_phase(settings, false)) all_lead = wants_all;
    if (leaders != "auto") all_lead = leaders == "all";
  }

  levels = static_cast<int>(
      std::min<std::size_t>(settings.number("levels"), group.hierarchy().levels()));
  if (levels == 0) {
    // More levels add rounds. They pay only where they take load off the uplinks.
    const bool spares_uplinks = collective == allreduce && all_lead && size >= 64 * KiB;
    levels = spares_uplinks ? balanced_levels(lowest) : lowest.level() + 1;
  }

  if (collective == barrier) return;
  const std::size_t longest = has_blocks(collective) ? shape.count / shape.ranks() : shape.count;
  if (const std::size_t bytes = settings.number("segment"); bytes != 0) {
    segments = segments_of(shape.count, shape.element_size, bytes);
  } else if (split(group) != nullptr && collective == allreduce) {
    // More segments hide more of the work within hosts, but each adds its rounds.
    const std::size_t most = std::min<std::size_t>(32, size / (2 * KiB * shape.ranks()));
    while (2 * segments <= most && size > 128 * KiB * segments * segments) segments *= 2;
  } else if (split(group) != nullptr && can_share_lead(collective)) {
    const std::size_t leaders = all_lead ? local_ranks : 1;
    segments = leaders * std::clamp<std::size_t>(size / (leaders * 512 * KiB), 1, 4);
  }
  segments = std::max<std::size_t>(1, std::min(segments, longest));
}

const detail::Split* Route::split(const Group& group) const {
  const detail::Split& found = group.cached<detail::Split>();
  return found.divides() && found.level() < levels ? &found : nullptr;
}

const Choice& Route::algorithm(const Shape& phase, const detail::Split* split) const {
  const std::size_t entry =
      split == nullptr ? std::numeric_limits<std::size_t>::max() : split->level();
  const Choice* named = choice->nested(name_of(phase.collective), entry);
  return named != nullptr ? *named : *selection::flat_rule(phase).choice;
}

Algorithm hierarchical_algorithm(Collective collective, Task (*run)(Channel, Arguments),
                                 std::string summary, std::string formula) {
  return {.collective = collective,
          .name = "hierarchical",
          .run = run,
          .summary = std::move(summary),
          .parameters = parameters_of(collective),
          .formula = std::move(formula),
          .cost = cost_of,
          .refusal = refusal_of};
}

}  // namespace tutti::parts

// A hierarchical algorithm's entry in the registry: its parameters, cost, estimate and refusal.
#include <fmt/core.h>

#include <tutti/parts/segments.hpp>

#include "algorithms/base/text.hpp"
#include "algorithms/collectives/parts/hierarchical.hpp"

namespace tutti::parts {
namespace {

using enum Collective;

// Calls `visit(phase, algorithm, times)` for the phases of one segment.
template <class Visit>
void for_each_phase(Shape shape, const SegmentPath& path, Visit visit) {
  shape.root = detail::TopologyOrder::of(*shape.group).positions[shape.root];
  shape.group = detail::TopologyOrder::of(*shape.group).group;
  shape.count /= path.segments();
  double times = 1;
  while (const detail::Split* split = path.split(*shape.group)) {
    const Rank sharers = shape.collective == allreduce && path.all_lead() ? split->smallest() : 1;
    const Rank leader = shape.collective == allreduce ? 0 : path.leader(*split, shape.root);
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
        if (phase.ranks() > 1) visit(phase, path.algorithm(collective, split), times);
      }
    }
    shape.root = split->domain_of(shape.root);
    shape.group = &split->across(leader);
    shape.count /= sharers;
    times *= sharers;
  }
  if (shape.ranks() > 1) visit(shape, path.algorithm(shape.collective, nullptr), times);
}

std::vector<Parameter> parameters_of(Collective collective) {
  std::vector<Parameter> parameters{
      {.name = "levels",
       .default_value = "auto",
       .help = "the most levels to use: 1 for hosts, 2 for leaf switches too, and so on"}};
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
                          .help = within ? "the algorithm at each level, hosts first: a/b"
                                         : "the algorithm at the top"});
  }
  return parameters;
}

// A Shape has no per-rank counts, so where hosts differ in size, a phase among their leaders is
// taken to have equal blocks, and its bytes are approximate.
Cost cost_of(const Shape& shape, const Choice& choice) {
  const auto composition = Composition::of(shape, choice);
  SegmentPath path{*composition, choice};
  // Segments differ only in their leaders, so a few stand for the rest.
  const bool round_robin = path.all_lead() && shape.collective != allreduce;
  const std::size_t walked = round_robin ? std::min<std::size_t>(path.segments(), 64) : 1;
  const double weight = static_cast<double>(path.segments()) / static_cast<double>(walked);
  Cost all;
  for (; path.segment < walked; ++path.segment) {
    for_each_phase(shape, path, [&](const Shape& phase, const Choice& runs, double times) {
      const auto cost = runs.algorithm().cost;
      all = all +
            (weight * times * (cost != nullptr ? cost(phase, runs) : Cost{phase.ranks() - 1.0}));
    });
  }
  const bool in_order =
      detail::TopologyOrder::of(*shape.group).is_rank_order && path.segments() == 1;
  if (has_blocks(shape.collective) && !in_order) {
    const double staging_ranks = has_root(shape.collective) ? 1 : shape.ranks();
    all.copies += staging_ranks * shape.ranks() * static_cast<double>(path.segments());
  }
  return all;
}

std::optional<Estimate> estimate_hierarchical(const Estimator& on, const Choice& choice) {
  // With no level to use, it would only run another algorithm.
  if (!detail::TopologyOrder::of(on.group()).group->cached<detail::Split>().divides())
    return std::nullopt;
  return Composition::of(on.shape(), choice)->estimate;
}

// The value of a phase's parameter, as in `ring/circulant`: an algorithm for each level up to the
// last that runs such a phase, and then one for the top.
std::string phase_list(const Composition& composition, Collective collective) {
  std::vector<std::string> names;
  std::string top;
  for (const Composition::Phase& phase : composition.phases) {
    if (phase.collective != collective) continue;
    std::string name = phase.choice->text();
    std::ranges::replace(name, ',', ':');
    if (phase.level == Composition::top)
      top = name;
    else
      names.resize(phase.level + 1, name);
  }
  if (!top.empty()) names.push_back(top);
  while (names.size() > 1 && names.back() == names[names.size() - 2]) names.pop_back();
  return detail::joined(names, "/");
}

std::string spell_out(const Shape& shape, const Choice& choice) {
  const std::shared_ptr<const Composition> composition = Composition::of(shape, choice);
  std::string text = fmt::format("hierarchical:levels={}", std::max(1, composition->levels));
  if (can_share_lead(shape.collective))
    text += composition->all_lead ? ",leaders=all" : ",leaders=one";
  if (shape.collective != barrier) {
    const std::size_t longest =
        Blocks{shape.count, static_cast<Rank>(composition->segments)}.count(0);
    text += ",segment=" +
            detail::exactly({std::max<std::uint64_t>(1, longest) * shape.element_size.value});
  }
  for (const Parameter& parameter : choice.algorithm().parameters) {
    if (parameter.kind != Parameter::Kind::algorithms) continue;
    const std::string& given = choice.word(parameter.name);
    const std::string list =
        given != "auto" ? given : phase_list(*composition, parse_collective(parameter.name));
    if (!list.empty()) text += fmt::format(",{}={}", parameter.name, list);
  }
  return text;
}

std::string refusal_of(const Shape& shape, const Choice& choice) {
  const auto names_algorithm = [&](const Parameter& parameter) {
    return parameter.kind == Parameter::Kind::algorithms && choice.word(parameter.name) != "auto";
  };
  std::string refusal;
  if (std::ranges::none_of(choice.algorithm().parameters, names_algorithm)) return refusal;
  if (names_allreduce_phase(choice, true) && choice.word("leaders") == "one") {
    return "with leaders=one there is no reduce-scatter phase and no allgather phase";
  }
  const auto composition = Composition::of(shape, choice);
  for_each_phase(
      shape, {*composition, choice}, [&](const Shape& phase, const Choice& runs, double) {
        const std::string why = runs.refusal(phase);
        if (why.empty() || !refusal.empty()) return;
        refusal = fmt::format("the {} among {} ranks cannot be {}: {}", name_of(phase.collective),
                              phase.ranks(), runs.text(), why);
      });
  return refusal;
}

}  // namespace

Algorithm hierarchical_algorithm(Collective collective, Task (*run)(Channel, Arguments),
                                 std::string summary, std::string formula) {
  return {.collective = collective,
          .name = "hierarchical",
          .run = run,
          .summary = std::move(summary),
          .parameters = parameters_of(collective),
          .formula = std::move(formula),
          .cost = cost_of,
          .refusal = refusal_of,
          .estimate = estimate_hierarchical,
          .spell_out = spell_out};
}

}  // namespace tutti::parts

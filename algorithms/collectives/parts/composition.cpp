#include "algorithms/collectives/parts/composition.hpp"

#include <algorithm>
#include <limits>
#include <tutti/parts/segments.hpp>

#include "algorithms/collectives/parts/tiers.hpp"
#include "algorithms/runtime/topology_order.hpp"
#include "algorithms/selection/selector.hpp"

namespace tutti::parts {
namespace {

using enum Collective;

constexpr std::size_t max_segments = 256;
// The fraction of the other stages' load on a resource that overlaps this stage's use of it.
constexpr double likely_clash = 0.75;

// The stages of an allreduce run together in each pipeline step, which ends with the slowest.
Seconds pipeline_step_time(std::span<const Estimate> stages) {
  Estimate all;
  for (const Estimate& stage : stages) all = all + stage;
  Seconds slowest = all.bottleneck();
  for (const Estimate& stage : stages) {
    double shared = 0;
    for (std::size_t level = 0; level < Estimate::levels; ++level) {
      const double own = stage.busy[level].value;
      shared = std::max(shared, std::min(2 * own, all.busy[level].value - own));
    }
    slowest.value = std::max(slowest.value, stage.time.value + (likely_clash * shared));
  }
  return slowest;
}

Estimate in_pipeline_steps(std::span<const Estimate> stages, std::size_t segments) {
  Estimate all;
  for (const Estimate& stage : stages) all = all + (static_cast<double>(segments) * stage);
  if (segments == 1) return all;
  const std::size_t width = std::min(segments, stages.size());
  all.time = static_cast<double>(segments - width) * pipeline_step_time(stages);
  for (std::size_t end = 1; end < stages.size() + width; ++end) {
    const std::size_t first = end > width ? end - width : 0;
    all.time += pipeline_step_time(stages.subspan(first, std::min(end, stages.size()) - first));
  }
  return all;
}

class Composer {
 public:
  Composer(const Shape& shape, const Choice& settings)
      : shape_(shape), settings_(settings), order_(detail::TopologyOrder::of(*shape.group)) {}

  Composition compose() {
    if (shape_.ranks() == 1) return {};
    std::vector<Draft> drafts;
    for (const bool all_lead : {false, true}) {
      if (!may_lead(all_lead)) continue;
      const Tiers& tiers = tiers_for(all_lead);
      const auto [least, most] = depths(tiers);
      for (int depth = least; depth <= most; ++depth)
        drafts.push_back(draft(tiers, all_lead, depth, first_segments(tiers)));
    }
    Draft best = std::ranges::min(drafts, {}, &Draft::time);
    if (shape_.collective == barrier || settings_.number("segment") != 0) return best;
    std::ranges::stable_sort(drafts, {}, &Draft::time);
    for (const Draft& each : drafts) {
      if (Draft cut = with_more_segments(each, best.time()); cut.time() < best.time()) best = cut;
    }
    return best;
  }

 private:
  struct Draft : Composition {
    Seconds time() const { return estimate.time; }

    const Tiers* tiers = nullptr;
    int depth = 0;
  };

  bool may_lead(bool all) const {
    if (!can_share_lead(shape_.collective)) return !all;
    if (const std::string& asked = settings_.word("leaders"); asked != "auto")
      return all == (asked == "all");
    // If the user names the algorithm of a phase, only forms that run that phase are tried.
    return names_allreduce_phase(settings_, all) || !names_allreduce_phase(settings_, !all);
  }

  const Tiers& tiers_for(bool all_lead) const {
    const Leaders all = shape_.collective == allreduce ? Leaders::by_piece : Leaders::by_segment;
    return Tiers::of(*order_.group, all_lead ? all : Leaders::one);
  }

  std::pair<int, int> depths(const Tiers& tiers) const {
    const std::size_t asked = settings_.number("levels");
    if (asked == 0) return {std::min(1, tiers.depth()), tiers.depth()};
    int depth = 0;
    while (depth < tiers.depth() && std::cmp_less(tiers[depth].split->level(), asked)) ++depth;
    return {depth, depth};
  }

  std::size_t possible(std::size_t segments) const {
    const std::size_t longest = shape_.count / (has_blocks(shape_.collective) ? shape_.ranks() : 1);
    return std::max<std::size_t>(1, std::min(segments, longest));
  }

  std::size_t first_segments(const Tiers& tiers) const {
    const std::size_t bytes = shape_.collective == barrier ? 0 : settings_.number("segment");
    if (bytes != 0) return possible(segments_of(shape_.count, shape_.element_size, bytes));
    return possible(tiers.batch() == 1 ? 1 : tiers[0].split->largest());
  }

  Draft with_more_segments(Draft best, Seconds to_beat) const {
    constexpr std::size_t factor = 4;
    const auto with = [&](std::size_t segments) {
      if (segments > max_segments || segments != possible(segments)) return false;
      Draft tried = draft(*best.tiers, best.all_lead, best.depth, segments);
      if (selection::worthwhile_gain * tried.time() >= best.time()) return false;
      best = std::move(tried);
      return true;
    };
    const auto may_gain = [&] {
      // Segments hide waiting, but take no work off any level.
      return best.depth > 0 && selection::worthwhile_gain * best.estimate.bottleneck() <
                                   std::min(to_beat, best.time());
    };
    while (may_gain() && with(factor * best.segments)) {
    }
    if (may_gain()) with(2 * best.segments);
    return best;
  }

  Estimate add_phase(Draft& draft, Collective collective, const selection::PhaseSelector& selector,
                     const detail::Split* split, std::size_t count) const {
    const Shape phase{collective, &selector.teams().largest(), count, shape_.element_size};
    if (const Choice* named = named_phase(settings_, collective, split)) {
      const auto stated = selection::estimate_of(*named, selector.teams(), phase);
      return stated ? *stated : selector.select(phase).estimate;
    }
    const selection::Ranked best = selector.select(phase);
    draft.phases.push_back(
        {split != nullptr ? split->level() : Composition::top, collective, best.choice});
    return best.estimate;
  }

  Estimate estimate_allreduce(Draft& draft) const {
    std::vector<Estimate> stages((2 * draft.depth) + 1);
    std::size_t count = shape_.count / draft.segments;
    for (int depth = 0; depth < draft.depth; ++depth) {
      const auto& [across, split, local] = (*draft.tiers)[depth];
      const Rank pieces = draft.all_lead ? split->smallest() : 1;
      const bool shared = pieces > 1;
      // Ranks beyond the pieces get none, which takes about as long as if all had one.
      const std::size_t padded = shared ? count * split->largest() / pieces : count;
      stages[depth] = add_phase(draft, shared ? reduce_scatter : reduce, *local, split, padded);
      stages[(2 * draft.depth) - depth] =
          add_phase(draft, shared ? allgather : broadcast, *local, split, padded);
      count = (count + pieces - 1) / pieces;
    }
    stages[draft.depth] =
        add_phase(draft, allreduce, (*draft.tiers)[draft.depth].across, nullptr, count);
    return in_pipeline_steps(stages, draft.segments);
  }

  // With all ranks leading, the root is seldom a segment's leader. Its domain then works before or
  // after the others, and every segment passes through the root.
  void add_roots_domain(const Draft& draft, int depth, std::size_t count, Estimate& all) const {
    const Tiers::Tier& tier = tiers_for(/*all_lead=*/false)[depth];
    const selection::Teams& teams = tier.local->teams();
    const Shape phase{shape_.collective, &teams.largest(), count, shape_.element_size};
    const Choice* named = named_phase(settings_, phase.collective, tier.split);
    const Estimate one = selection::estimate_of(
                             named != nullptr ? *named : *draft.phases.back().choice, teams, phase)
                             .value_or(Estimate{});
    const Estimate batch = draft.tiers->batch() * one;
    // The first segments get there while the last are still on their way.
    all.time = std::max(all.time + one.time, (0.5 * all.time) + batch.bottleneck());
    for (std::size_t level = 0; level < Estimate::levels; ++level)
      all.busy[level] = std::max(all.busy[level], batch.busy[level]);
  }

  Estimate estimate_batch(Draft& draft) const {
    const Collective collective = shape_.collective;
    const std::size_t count = shape_.count / draft.segments;
    // Unequal domains have unequal blocks, and a step at the top waits for the longest.
    double unevenness = 1;
    for (int depth = 0;
         depth < draft.depth && (collective == allgather || collective == reduce_scatter);
         ++depth) {
      const auto& [across, split, local] = (*draft.tiers)[depth];
      unevenness *= 1.0 * split->largest() * split->domains() / across.teams().largest().size();
    }
    Estimate all = add_phase(draft, collective, (*draft.tiers)[draft.depth].across, nullptr,
                             static_cast<std::size_t>(unevenness * static_cast<double>(count)));
    for (int depth = 0; depth < draft.depth; ++depth) {
      const auto& [across, split, local] = (*draft.tiers)[depth];
      for (const Collective phase : local_phases(collective, /*shared=*/false)) {
        const std::size_t own = count * split->largest() / across.teams().largest().size();
        const Estimate within =
            add_phase(draft, phase, *local, split, has_blocks(phase) ? own : count);
        all = all + within;
        if (draft.all_lead && has_root(collective)) add_roots_domain(draft, depth, count, all);
      }
    }
    return all;
  }

  // Blocks are staged in topology order, and leaders reduce into a copy.
  Estimate estimate_copies(const Draft& draft) const {
    const Collective collective = shape_.collective;
    const bool moves_blocks =
        has_blocks(collective) && (!order_.is_rank_order || draft.segments > 1);
    if (collective != allgather && collective != reduce && !moves_blocks) return {};
    const Estimator on{(*draft.tiers)[0].across.teams(), shape_};
    const double share = collective == reduce ? 1 : draft.tiers->batch();
    return on.copy(share * on.bytes() / static_cast<double>(draft.segments));
  }

  Estimate estimate_batches(Draft& draft) const {
    const double batch = draft.tiers->batch();
    const double count = static_cast<double>(draft.segments) / batch;
    const Estimate one = estimate_batch(draft) + estimate_copies(draft);
    Estimate all = one.pipelined(count, segments_at_once / batch);
    // Segments with different leaders tend to stay in step, and then hide less of each other's
    // waiting.
    constexpr double in_step = 0.3;
    if (batch > 1 && count > 1) all.time += in_step * ((count * one.time) - all.time);
    return all;
  }

  Draft draft(const Tiers& tiers, bool all_lead, int depth, std::size_t segments) const {
    Draft draft{
        {depth == 0 ? 0 : tiers[depth - 1].split->level() + 1, all_lead, segments}, &tiers, depth};
    draft.phases.reserve((2 * depth) + 1);
    draft.estimate =
        shape_.collective == allreduce ? estimate_allreduce(draft) : estimate_batches(draft);
    return draft;
  }

  const Shape& shape_;
  const Choice& settings_;
  const detail::TopologyOrder& order_;
};

struct RecentCompositions {
  static constexpr int bits = 6;
  struct Entry {
    std::tuple<Collective, std::size_t, Bytes> call;
    std::string settings;
    std::shared_ptr<const Composition> composition;
  };

  explicit RecentCompositions(const Group& /*group*/) {}

  mutable std::array<Entry, 1U << bits> entries;
};

}  // namespace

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

const Choice* named_phase(const Choice& settings, Collective phase, const detail::Split* split) {
  return settings.nested(
      name_of(phase), split == nullptr ? std::numeric_limits<std::size_t>::max() : split->level());
}

std::shared_ptr<const Composition> Composition::of(const Shape& shape, const Choice& settings) {
  const std::tuple call{shape.collective, shape.count, shape.element_size};
  const std::uint64_t key =
      (shape.size().value << 4U) + static_cast<std::uint64_t>(shape.collective);
  auto& entry = shape.group->cached<RecentCompositions>()
                    .entries[(key * 0x9e3779b97f4a7c15) >> (64 - RecentCompositions::bits)];
  if (!entry.composition || entry.call != call || entry.settings != settings.text()) {
    auto composition = std::make_shared<const Composition>(Composer{shape, settings}.compose());
    entry = {call, settings.text(), std::move(composition)};
  }
  return entry.composition;
}

}  // namespace tutti::parts

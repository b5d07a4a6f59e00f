// Takes a hierarchical algorithm's data into topology order and segments, and back.
#include "algorithms/collectives/parts/hierarchical.hpp"

#include <fmt/core.h>

#include <tutti/error.hpp>

namespace tutti::parts {
namespace {

using enum Collective;

// For collectives with blocks, a segment is the same part of every block. It is staged in scratch,
// with the parts in topology order.
struct Staging {
  Slice part_of(Slice block) const { return block.part(path.segment, path.segments()); }
  bool changes_layout() const { return !order->is_rank_order || path.segments() > 1; }

  // Copies `count` blocks, from a position on, one way or the other.
  Request copy_run(Channel channel, bool into_stage, Rank position, Rank count) const {
    const Rank rank = order->ranks[position];
    const Slice unstaged = part_of(outer.blocks.range(outer.data, rank, rank + count));
    const Slice staged = inner.blocks.range(inner.data, position, position + count);
    return into_stage ? channel.copy(staged, unstaged) : channel.copy(unstaged, staged);
  }

  Task stage_all(Channel channel) const {
    const Rank step = changes_layout() ? 1 : channel.size();
    for (const Rank i : Steps{channel, 0, channel.size() / step, Steps::Kind::alike})
      co_await copy_run(channel, true, i, step);
  }

  Task unstage_others(Channel channel) const {
    const Rank own = channel.rank();
    const Rank others = channel.size() - 1;
    if (!changes_layout()) {
      if (own > 0) co_await copy_run(channel, false, 0, own);
      if (own < others) co_await copy_run(channel, false, own + 1, others - own);
      co_return;
    }
    // As one loop, it is sampled alike on all ranks, and a prediction can then fold them.
    for (const Rank i : Steps{channel, 0, others, Steps::Kind::alike}) {
      const Rank position = i < own ? i : i + 1;
      co_await copy_run(channel, false, position, 1);
    }
  }

  const detail::TopologyOrder* order;
  SegmentPath path;
  Arguments outer;
  Arguments inner;
};

Task run_staged(Collective collective, Channel channel, Staging staging, Descent descend) {
  const Arguments outer = staging.outer;
  Arguments& inner = staging.inner;
  const Rank own = channel.rank();
  const Rank ranks = channel.size();
  const BlockTable table{
      ranks, outer.blocks.equal(), [&](Rank position) {
        return staging.part_of({.count = outer.blocks.count(staging.order->ranks[position])}).count;
      }};
  inner.blocks = table.blocks();

  const bool holds_only_block = has_root(collective) && own != inner.root;
  if (holds_only_block || (collective != allgather && !staging.changes_layout())) {
    inner.data = staging.part_of(outer.data);
    co_await descend(channel, inner, staging.path);
    co_return;
  }
  const Scratch stage = channel.scratch(inner.blocks.total());
  inner.data = stage;
  const bool collects = collective == gather || collective == allgather;
  if (collects) co_await staging.copy_run(channel, true, own, 1);
  if (!collects) co_await staging.stage_all(channel);
  co_await descend(channel, inner, staging.path);
  if (collects) co_await staging.unstage_others(channel);
  if (collective == reduce_scatter) co_await staging.copy_run(channel, false, own, 1);
}

}  // namespace

Shape shape_of(Collective collective, Channel channel, const Arguments& arguments) {
  return {.collective = collective,
          .group = &channel.group(),
          .count = has_blocks(collective) ? arguments.blocks.total() : arguments.data.count,
          .element_size = channel.element_size(),
          .root = arguments.root,
          .commutative = channel.commutative(),
          .equal_blocks = arguments.blocks.equal()};
}

const detail::Split* SegmentPath::split(const Group& group) const {
  const detail::Split& found = group.cached<detail::Split>();
  return found.divides() && found.level() < composition->levels ? &found : nullptr;
}

const Choice& SegmentPath::algorithm(Collective phase, const detail::Split* split) const {
  if (const Choice* named = named_phase(*choice, phase, split)) return *named;
  const int level = split != nullptr ? split->level() : Composition::top;
  for (const Composition::Phase& each : composition->phases) {
    if (each.level == level && each.collective == phase) return *each.choice;
  }
  throw Error(fmt::format("{} has no {} at level {}", choice->text(), name_of(phase), level));
}

Task SegmentPath::run(Collective phase, const detail::Split* split, Channel channel,
                      Arguments arguments) const {
  if (channel.size() == 1) return {};
  if (!has_blocks(phase)) arguments.blocks = {arguments.data.count, channel.size()};
  if (!has_root(phase)) arguments.root = 0;
  return algorithm(phase, split).run(channel, arguments);
}

Level::Level(Channel channel, const detail::Split& split, const SegmentPath& path, Rank root)
    : whole(channel),
      division(&split),
      domain(split.domain_of(channel.rank())),
      local(channel.subgroup(split.local(domain))),
      index(path.leader(split, root)),
      leader(index % local.size()) {}

BlockTable Level::local_blocks(Blocks blocks) const {
  return {local.size(), blocks.equal(),
          [&](Rank i) { return blocks.count(division->first(domain) + i); }};
}

BlockTable Level::domain_blocks(Blocks blocks) const {
  return {division->domains(), blocks.equal() && division->smallest() == division->largest(),
          [&](Rank i) {
            return blocks.offset(division->first(i + 1)) - blocks.offset(division->first(i));
          }};
}

Task run_hierarchical(Channel channel, Arguments arguments, Descent descend) {
  const Collective collective = arguments.choice->algorithm().collective;
  const detail::TopologyOrder* order = &detail::TopologyOrder::of(channel.group());
  const auto composition =
      Composition::of(shape_of(collective, channel, arguments), *arguments.choice);
  const SegmentPath first{*composition, *arguments.choice};
  const auto run_segment = [=](Channel lane, std::size_t segment) {
    SegmentPath path = first;
    path.segment = segment;
    Arguments inner{.root = has_root(collective) ? order->positions[arguments.root] : 0};
    if (has_blocks(collective)) {
      return run_staged(collective, lane, {order, path, arguments, inner}, descend);
    }
    inner.data = arguments.data.part(segment, path.segments());
    return descend(lane, inner, path);
  };
  const Channel sorted = channel.subgroup(*order->group);
  if (first.segments() == 1) {
    co_await run_segment(sorted, 0);
  } else {
    co_await in_pipeline(sorted, first.segments(), std::min(segments_at_once, channel.lanes()),
                         run_segment);
  }
}

}  // namespace tutti::parts

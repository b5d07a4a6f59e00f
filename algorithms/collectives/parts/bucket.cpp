#include "algorithms/collectives/parts/bucket.hpp"

#include <fmt/core.h>

#include <tutti/concurrency.hpp>
#include <tutti/error.hpp>
#include <tutti/parts/ring.hpp>
#include <tutti/repetition.hpp>
#include <tutti/samples.hpp>

#include "algorithms/collectives/parts/block_table.hpp"
#include "algorithms/collectives/parts/torus.hpp"

namespace tutti::parts {
namespace {

// One colour's way through the dimensions. Its vector has a block for each node, in an order in
// which the dimension of the first phase counts slowest.
struct Colour {
  int colours() const { return 2 * (torus.dimensions - fixed); }

  int dimension_of(int phase) const {
    if (phase < fixed) return phase;
    return fixed + ((phase - fixed + (index / 2)) % (torus.dimensions - fixed));
  }

  Rank node_at(Rank place) const {
    Rank node = 0;
    for (int phase = torus.dimensions; phase-- > 0;) {
      const int dimension = dimension_of(phase);
      node += (place % torus.sides[dimension]) * torus.stride(dimension);
      place /= torus.sides[dimension];
    }
    return node;
  }

  Rank place_of(Rank node) const {
    Rank place = 0;
    for (int phase = 0; phase < torus.dimensions; ++phase) {
      const int dimension = dimension_of(phase);
      const Rank side = torus.sides[dimension];
      place = (place * side) + ((node / torus.stride(dimension)) % side);
    }
    return place;
  }

  Rank rank_at(Rank place) const {
    return ranks != nullptr ? ranks[node_at(place)] : node_at(place);
  }

  Torus torus;
  int fixed = 0;                 // dimensions that all colours take first: that within a host
  const Group* group = nullptr;  // numbered by node
  const Rank* ranks = nullptr;   // by node, unless that is the rank
  int index = 0;
};

Colour placed_colour(const Group& group) {
  const PlacedTorus& placed = group.cached<PlacedTorus>();
  return {placed.torus, placed.first_within_host ? 1 : 0, placed.group, placed.ranks.data()};
}

Colour first_colour(const Group& group, const Choice& choice) {
  const std::string& dims = choice.word("dims");
  return dims == "auto" ? placed_colour(group) : Colour{parse_torus(dims, group.size()), 0, &group};
}

// The ranks that differ from this one only in one coordinate.
Channel along(Channel nodes, const Torus& torus, int dimension) {
  const Rank stride = torus.stride(dimension);
  const Rank side = torus.sides[dimension];
  const Rank first = nodes.rank() - (((nodes.rank() / stride) % side) * stride);
  std::vector<Rank> line(side);
  for (Rank i = 0; i < side; ++i) line[i] = first + (i * stride);
  return nodes.subgroup(nodes.group().subset(line));
}

// The blocks from place `first` on, of which this phase and the later ones deal with `count`.
struct Bucket {
  Slice data;
  Blocks blocks;
  Rank first = 0;
  Rank count = 0;
};

Task run_phases(Collective collective, Channel nodes, const Colour* colour, int phase,
                Bucket bucket) {
  if (phase == colour->torus.dimensions) co_return;
  const Channel line = along(nodes, colour->torus, colour->dimension_of(phase));
  const Ring ring = colour->index % 2 == 0 ? Ring{line} : Ring{line}.reversed();
  const Rank each = bucket.count / line.size();
  const auto range = [&](Rank from, Rank to) {
    return bucket.blocks.range(bucket.data, bucket.first + (from * each),
                               bucket.first + (to * each));
  };
  const BlockTable table{line.size(), bucket.blocks.equal(),
                         [&](Rank i) { return range(i, i + 1).count; }};
  const Slice data = range(0, line.size());
  const Bucket own{bucket.data, bucket.blocks, bucket.first + (line.rank() * each), each};

  if (collective != Collective::allgather)
    co_await ring_reduce_scatter(line, ring, data, table.blocks());
  co_await run_phases(collective, nodes, colour, phase + 1, own);
  if (collective != Collective::reduce_scatter)
    co_await ring_allgather(line, ring, data, table.blocks());
}

Task allreduce_colour(Channel nodes, Colour colour, Slice data) {
  const Bucket all{data, {data.count, nodes.size()}, 0, nodes.size()};
  co_await run_phases(Collective::allreduce, nodes, &colour, 0, all);
}

// Blocks have their owners, so the colour's share of each is staged in the colour's order.
Task staged_colour(Collective collective, Channel nodes, Colour colour, Arguments arguments) {
  const auto share_at = [&](Rank place) {
    return arguments.blocks.of(arguments.data, colour.rank_at(place))
        .part(colour.index, colour.colours());
  };
  const BlockTable table{nodes.size(), arguments.blocks.equal(),
                         [&](Rank place) { return share_at(place).count; }};
  const Scratch stage = nodes.scratch(table.blocks().total());
  const auto staged_at = [&](Rank place) { return table.blocks().of(stage, place); };
  const Rank own = colour.place_of(nodes.rank());
  const bool gathers = collective == Collective::allgather;

  if (gathers) co_await nodes.copy(staged_at(own), share_at(own));
  for (const Rank place : Steps{nodes, 0, gathers ? 0 : nodes.size(), Steps::Kind::alike})
    co_await nodes.copy(staged_at(place), share_at(place));
  const Bucket all{stage, table.blocks(), 0, nodes.size()};
  co_await run_phases(collective, nodes, &colour, 0, all);
  if (!gathers) co_await nodes.copy(share_at(own), staged_at(own));
  for (const Rank step : Steps{nodes, 1, gathers ? nodes.size() : 1, Steps::Kind::alike}) {
    const Rank place = around(own, step, nodes.size());
    co_await nodes.copy(share_at(place), staged_at(place));
  }
}

Task run_bucket(Channel channel, Arguments arguments) {
  const Collective collective = arguments.choice->algorithm().collective;
  const Colour first = first_colour(channel.group(), *arguments.choice);
  const auto run_colour = [=](Channel nodes, std::size_t index) {
    Colour colour = first;
    colour.index = static_cast<int>(index);
    if (collective != Collective::allreduce)
      return staged_colour(collective, nodes, colour, arguments);
    return allreduce_colour(nodes, colour, arguments.data.part(index, colour.colours()));
  };
  return in_window(channel.subgroup(*first.group), first.colours(), channel.lanes(), run_colour);
}

Cost bucket_cost(const Shape& shape, const Choice& choice) {
  const Colour colour = first_colour(*shape.group, choice);
  const double p = shape.ranks();
  double steps = 0;
  for (int i = 0; i < colour.torus.dimensions; ++i) steps += colour.torus.sides[i] - 1;
  Cost half = traffic(shape, colour.colours() * p * steps, p - 1);
  if (shape.collective == Collective::allreduce) return 2 * half;
  half.copies = colour.colours() * p * p;
  return half;
}

// The steps of the colour that has the most in this phase.
Rank steps_in(Colour colour, int phase) {
  Rank steps = 1;
  for (; colour.index < colour.colours(); colour.index += 2)
    steps = std::max(steps, colour.torus.sides[colour.dimension_of(phase)] - 1);
  return steps;
}

// Each colour's bytes are spread over that many steps.
void list_phase(const Group& group, int phase, std::vector<Flow>& flows) {
  Colour colour = placed_colour(group);
  if (phase >= colour.torus.dimensions) return;
  const Rank steps = steps_in(colour, phase);
  for (; colour.index < colour.colours(); ++colour.index) {
    double share = 1.0 / colour.colours();
    for (int done = 0; done <= phase; ++done)
      share /= colour.torus.sides[colour.dimension_of(done)];
    const Rank side = colour.torus.sides[colour.dimension_of(phase)];
    const Rank stride = colour.torus.stride(colour.dimension_of(phase));
    for (Rank node = 0; node < group.size(); ++node) {
      const Rank place = (node / stride) % side;
      const Rank next =
          node + ((around(place, colour.index % 2 == 0 ? 1 : -1, side) - place) * stride);
      flows.push_back({colour.ranks[node], colour.ranks[next], share * (side - 1) / steps});
    }
  }
}

std::optional<Estimate> estimate_bucket(const Estimator& on, const Choice& choice) {
  if (choice.word("dims") != "auto") return std::nullopt;
  const Colour colour = placed_colour(on.group());
  const bool has_both_halves = on.shape().collective == Collective::allreduce;
  Estimate all = has_both_halves ? Estimate{} : on.copy(on.bytes());
  for (int phase = 0; phase < colour.torus.dimensions; ++phase) {
    Estimate step = on.ring_step({list_phase, phase}, on.bytes(), receipt_of(on));
    if (has_both_halves)
      step = step + on.ring_step({list_phase, phase}, on.bytes(), Receipt::stores);
    all = all + (steps_in(colour, phase) * step);
  }
  return all;
}

std::string bucket_refusal(const Shape& shape, const Choice& choice) {
  try {
    first_colour(*shape.group, choice);
  } catch (const InputError& error) {
    return fmt::format("dims={}: {}", choice.word("dims"), error.what());
  }
  return {};
}

}  // namespace

Algorithm bucket_algorithm(Collective collective, std::string formula) {
  return with_estimate(
      estimate_bucket,
      with_samples({.settings = {"dims=3x2", "dims=2x3x4"}},
                   {.collective = collective,
                    .name = "bucket",
                    .run = run_bucket,
                    .summary = "rings along all dimensions and directions of a torus at once",
                    .parameters = {dims_parameter("auto")},
                    .formula = std::move(formula),
                    .cost = bucket_cost,
                    .refusal = bucket_refusal}));
}

}  // namespace tutti::parts

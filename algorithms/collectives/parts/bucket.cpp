#include "algorithms/collectives/parts/bucket.hpp"

#include <fmt/core.h>

#include <tutti/concurrency.hpp>
#include <tutti/error.hpp>
#include <tutti/parts/ring.hpp>
#include <tutti/repetition.hpp>

#include "algorithms/collectives/parts/block_table.hpp"
#include "algorithms/collectives/parts/portions.hpp"
#include "algorithms/collectives/parts/torus.hpp"

namespace tutti::parts {
namespace {

// A colour is one share of the vector, with its own order of dimensions and its own direction.
struct Colour {
  // Equal portions are cut like blocks, with the longer ones first.
  Slice share_of(Slice whole) const {
    return portion.parts == colours() ? whole.part(index, colours()) : portion.of(whole);
  }

  int colours() const { return 2 * (torus.dimensions - fixed); }

  // Odd colours go backwards.
  Ring ring_on(Channel line) const { return index % 2 == 0 ? Ring{line} : Ring{line}.reversed(); }

  int dimension_of(int phase) const {
    if (phase < fixed) return phase;
    return fixed + ((phase - fixed + (index / 2)) % (torus.dimensions - fixed));
  }

  // Appends its share of the block of each node that differs from `node` only in the dimensions of
  // this phase and the later ones, where `node` has the coordinate 0.
  void list_shares(const Arguments& arguments, int phase, Rank node,
                   std::vector<Slice>& shares) const {
    if (phase == torus.dimensions) {
      const Slice block =
          arguments.blocks.of(arguments.data, ranks != nullptr ? ranks[node] : node);
      return shares.push_back(share_of(block));
    }
    const int dimension = dimension_of(phase);
    const Rank stride = torus.stride(dimension);
    for (Rank i = 0; i < torus.sides[dimension]; ++i)
      list_shares(arguments, phase + 1, node + (i * stride), shares);
  }

  Torus torus;
  int fixed = 0;                 // dimensions that all colours take first: that within a host
  const Group* group = nullptr;  // numbered by node
  const Rank* ranks = nullptr;   // by node, unless that is the rank
  int index = 0;
  Portion portion{};  // of the vector, or of each block
};

Colour placed_colour(const Group& group) {
  const PlacedTorus& placed = group.cached<PlacedTorus>();
  return {placed.torus, placed.first_within_host ? 1 : 0, placed.group, placed.ranks.data()};
}

Colour first_colour(const Group& group, const Choice& choice) {
  const std::string& dims = choice.word("dims");
  return dims == "auto" ? placed_colour(group) : Colour{parse_torus(dims, group.size()), 0, &group};
}

// Appends the flows of one phase of a colour, which carries `share` of the vector in `steps` steps.
void list_colour_phase(const Colour& colour, int phase, double share, Rank steps,
                       std::vector<Flow>& flows) {
  for (int done = 0; done <= phase; ++done) share /= colour.torus.sides[colour.dimension_of(done)];
  const Rank side = colour.torus.sides[colour.dimension_of(phase)];
  const Rank stride = colour.torus.stride(colour.dimension_of(phase));
  for (Rank node = 0; node < colour.group->size(); ++node) {
    const Rank place = (node / stride) % side;
    const Rank next =
        node + ((around(place, colour.index % 2 == 0 ? 1 : -1, side) - place) * stride);
    flows.push_back({colour.ranks[node], colour.ranks[next], share * (side - 1) / steps});
  }
}

// Each phase is a round.
void list_colour(const Group& group, int index, int /*count*/, std::vector<Flow>& flows) {
  Colour colour = placed_colour(group);
  colour.index = index;
  for (int phase = 0; phase < colour.torus.dimensions; ++phase) {
    list_colour_phase(colour, phase, 1, 1, flows);
    for (Flow& flow : std::span{flows}.last(group.size())) flow.round = phase;
  }
}

// The ranks that differ from this one only in one coordinate.
Channel along(Channel nodes, const Torus& torus, int dimension) {
  const Rank stride = torus.stride(dimension);
  const Rank side = torus.sides[dimension];
  if (side == nodes.size()) return nodes;
  const Rank first = nodes.rank() - (((nodes.rank() / stride) % side) * stride);
  std::vector<Rank> line(side);
  for (Rank i = 0; i < side; ++i) line[i] = first + (i * stride);
  return nodes.subgroup(nodes.group().subset(line));
}

Task allreduce_phases(Channel nodes, Colour colour, int phase, Slice data, Blocks blocks,
                      Rank first, Rank count) {
  if (phase == colour.torus.dimensions) co_return;
  const Channel line = along(nodes, colour.torus, colour.dimension_of(phase));
  const Ring ring = colour.ring_on(line);
  // This phase and the later ones deal with `count` of the blocks, from `first` on.
  const Rank each = count / line.size();
  const auto range = [&](Rank from, Rank to) {
    return blocks.range(data, first + (from * each), first + (to * each));
  };
  const Slice whole = range(0, line.size());
  // Single blocks are nearly equal, with the longer ones first, so the longest line needs no table.
  const BlockTable table{line.size(), blocks.equal() || each == 1,
                         [&](Rank i) { return range(i, i + 1).count; }};
  const Blocks pieces = each == 1 ? Blocks{whole.count, line.size()} : table.blocks();
  co_await ring_reduce_scatter(line, ring, whole, pieces);
  co_await allreduce_phases(nodes, colour, phase + 1, data, blocks, first + (line.rank() * each),
                            each);
  co_await ring_allgather(line, ring, whole, pieces);
}

// Allgather and reduce-scatter. Each block has a fixed owner, so the blocks of a message are not
// contiguous. `corner` is the node with the coordinates that earlier phases fixed, and 0 otherwise.
Task block_phases(Channel nodes, Colour colour, int phase, Rank corner, Arguments arguments) {
  if (phase == colour.torus.dimensions) co_return;
  const bool gathers = arguments.choice->algorithm().collective == Collective::allgather;
  Channel line = along(nodes, colour.torus, colour.dimension_of(phase));
  const Ring ring = colour.ring_on(line);
  const Rank stride = colour.torus.stride(colour.dimension_of(phase));
  const Rank own = corner + (line.rank() * stride);
  if (gathers) co_await block_phases(nodes, colour, phase + 1, own, arguments);
  std::vector<Slice> outgoing;
  std::vector<Slice> incoming;
  for (const Rank step : Steps{line, 1, line.size(), Steps::Kind::alike}) {
    const Rank behind = gathers ? step - 1 : step;
    outgoing.clear();
    incoming.clear();
    colour.list_shares(arguments, phase + 1, corner + (ring.behind(behind) * stride), outgoing);
    colour.list_shares(arguments, phase + 1, corner + (ring.behind(behind + 1) * stride), incoming);
    const Slices sent{outgoing};
    const Slices received{incoming};
    const Request receive =
        gathers ? line.recv(ring.previous(), received)
                : line.recv_combine(ring.previous(), received, Order::incoming_first);
    const Request send = line.send(ring.next(), sent);
    co_await receive;
    co_await send;
  }
  if (!gathers) co_await block_phases(nodes, colour, phase + 1, own, arguments);
}

Task run_bucket(Channel channel, Arguments arguments) {
  const Collective collective = arguments.choice->algorithm().collective;
  const Colour first = first_colour(channel.group(), *arguments.choice);
  const Group* group = &channel.group();
  // Sides that the caller names need not be those of the cables.
  const Rating rating =
      first.ranks != nullptr ? rating_for(*arguments.choice, Rating::in_rounds) : Rating::none;
  const auto run_colour = [=](Channel nodes, std::size_t index) {
    Colour colour = first;
    colour.index = static_cast<int>(index);
    colour.portion = portion_of(*group, list_colour, colour.index, colour.colours(), rating);
    if (collective != Collective::allreduce) return block_phases(nodes, colour, 0, 0, arguments);
    const Slice data = colour.share_of(arguments.data);
    return allreduce_phases(nodes, colour, 0, data, {data.count, nodes.size()}, 0, nodes.size());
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
  // Simulating one slice of a message takes about as long as simulating a copy.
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

// Lists one step of a phase. Each colour's bytes are spread evenly over steps_in(phase) steps.
void list_phase(const Group& group, int phase, std::vector<Flow>& flows) {
  Colour colour = placed_colour(group);
  if (phase >= colour.torus.dimensions) return;
  const Rank steps = steps_in(colour, phase);
  for (; colour.index < colour.colours(); ++colour.index) {
    const Portion portion =
        portion_of(group, list_colour, colour.index, colour.colours(), Rating::in_rounds);
    list_colour_phase(colour, phase, portion.fraction(), steps, flows);
  }
}

std::optional<Estimate> estimate_bucket(const Estimator& on, const Choice& choice) {
  if (choice.word("dims") != "auto" || !shares_by_rate(choice)) return std::nullopt;
  const Colour colour = placed_colour(on.group());
  const bool has_both_halves = on.shape().collective == Collective::allreduce;
  Estimate all;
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
  return {.collective = collective,
          .name = "bucket",
          .run = run_bucket,
          .summary = "rings along all dimensions and directions of a torus at once",
          .parameters = {dims_parameter("auto"), shares_parameter()},
          .formula = std::move(formula),
          .cost = bucket_cost,
          .refusal = bucket_refusal,
          .estimate = estimate_bucket,
          .samples = {.settings = {"dims=3x2", "dims=2x3x4"}}};
}

}  // namespace tutti::parts

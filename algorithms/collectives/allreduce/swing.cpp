// Swing: halving and doubling for rings and tori. In step s an even rank pairs with the one
// ρ(s) = 1, -1, 3, -5, 11, ... ahead, and an odd rank with the one as far behind. Swinging from
// side to side covers two thirds of the distance of recursive doubling, so fewer messages share a
// link.
//
//   8 ranks   step 0   0↔1 2↔3 4↔5 6↔7
//             step 1   0↔7 2↔1 4↔3 6↔5
//             step 2   0↔3 2↔5 4↔7 6↔1
//
// On a torus (`dims=8x8`) the steps take turns among the D dimensions. 2D copies run at once, each
// on its share of the vector, starting in each dimension in each direction, to keep all links busy.
//
// Cost: 2 log₂p α + 2(p-1)/p nβ, in 2D times Rabenseifner's messages. Operands are reordered. The
// sides of a torus must be powers of two. A ring of another length is folded, where the paper sends
// blocks one by one.
// Source: De Sensi, Bonato, Saam and Hoefler, "Swing: short-cutting rings for higher bandwidth
// allreduce", NSDI 2024.
#include <fmt/core.h>

#include <tutti/error.hpp>
#include <tutti/parts/butterfly.hpp>
#include <tutti/parts/fold.hpp>

#include "algorithms/base/text.hpp"
#include "algorithms/collectives/parts/torus.hpp"

namespace tutti {
namespace {

using parts::Torus;

Torus ring_of(Rank ranks) { return {1, {ranks}}; }

Torus swing_torus(std::string_view dims, Rank ranks) {
  for (const std::string_view text : detail::split(dims, 'x')) {
    const std::uint64_t side = detail::parse_count(text);
    if (!std::has_single_bit(side)) throw InputError(fmt::format("{} is not a power of two", side));
  }
  return parts::parse_torus(dims, ranks);
}

// One step on a ring of `side` places; the peer in the result is a place, not a rank. Bit s+1 of
// `label` differs between the peers of step s, and is equal for all who meet later, so it cuts the
// vector into contiguous halves.
parts::Pairing swing_step(Rank place, Rank side, int step) {
  const std::int64_t power = std::int64_t{2} << step;
  const std::int64_t rho = (1 + (step % 2 == 0 ? power : -power)) / 3;
  const std::int64_t odd = place % 2;
  const std::int64_t label = odd - (3 * std::int64_t{place});
  const auto peer = static_cast<Rank>((place + (odd == 0 ? rho : -rho)) & (side - 1));
  return {peer, power == side ? odd == 0 : (label & power) == 0};
}

parts::Pairing pairing_in(const Torus& torus, int copy, Rank rank, int step) {
  // Dimensions take turns, and short ones drop out.
  int turn = -1;
  int dimension = 0;
  for (int steps = 0; steps <= step;) {
    dimension = ((copy / 2) + ++turn) % torus.dimensions;
    if (turn / torus.dimensions < parts::doublings(torus.sides[dimension])) ++steps;
  }
  const Rank stride = torus.stride(dimension);
  const Rank side = torus.sides[dimension];
  const auto mirror = [&](Rank place) { return copy % 2 == 0 ? place : (side - place) % side; };
  const Rank place = (rank / stride) % side;
  const parts::Pairing pairing = swing_step(mirror(place), side, turn / torus.dimensions);
  return {rank + ((mirror(pairing.peer) - place) * stride), pairing.keeps_first_half};
}

Task swing(Channel channel, Slice data, Torus torus) {
  const unsigned copies = 2 * torus.dimensions;
  return in_window(
      channel, copies, std::min(copies, channel.lanes()), [=](Channel lane, std::size_t copy) {
        return parts::butterfly_allreduce(lane, data.part(copy, copies), [=](int step) {
          return pairing_in(torus, static_cast<int>(copy), lane.rank(), step);
        });
      });
}

Task run_swing_allreduce(Channel channel, Arguments arguments) {
  const std::string& dims = arguments.choice->word("dims");
  if (dims != "ring") return swing(channel, arguments.data, swing_torus(dims, channel.size()));
  return parts::folded(channel, arguments.data, [](Channel stayers, Slice data) {
    return swing(stayers, data, ring_of(stayers.size()));
  });
}

Cost swing_allreduce_cost(const Shape& shape, const Choice& choice) {
  const int copies = 2 * static_cast<int>(detail::split(choice.word("dims"), 'x').size());
  return parts::butterfly_cost(shape, parts::folded_size(shape.ranks()), copies) +
         parts::fold_cost(shape);
}

std::string swing_allreduce_refusal(const Shape& shape, const Choice& choice) {
  const std::string& dims = choice.word("dims");
  try {
    if (dims != "ring") swing_torus(dims, shape.ranks());
  } catch (const InputError& error) {
    return fmt::format("dims={}: {}", dims, error.what());
  }
  return {};
}

std::optional<Estimate> estimate_allreduce_swing(const Estimator& on, const Choice& choice) {
  if (choice.word("dims") != "ring") return std::nullopt;
  const auto list = [](const Group& group, int /*argument*/, std::vector<Flow>& flows) {
    const Torus ring = ring_of(parts::folded_size(group.size()));
    for (const int copy : {0, 1})
      parts::list_folded_steps(group, flows, 0.25, 0.5, [&](Rank rank, int step) {
        return pairing_in(ring, copy, rank, step).peer;
      });
  };
  return parts::with_folding(on, parts::butterfly_estimate(on, {list}));
}

}  // namespace

namespace catalogue {
Algorithm allreduce_swing() {
  return {.collective = Collective::allreduce,
          .name = "swing",
          .run = run_swing_allreduce,
          .summary = "halving and doubling over short distances, for rings and tori",
          .parameters = {parts::dims_parameter("ring")},
          .formula = "2 log₂p α + 2(p-1)/p nβ",
          .cost = swing_allreduce_cost,
          .refusal = swing_allreduce_refusal,
          .estimate = estimate_allreduce_swing,
          .samples = {.settings = {"dims=8x2", "dims=2x4x2"}}};
}
}  // namespace catalogue

}  // namespace tutti

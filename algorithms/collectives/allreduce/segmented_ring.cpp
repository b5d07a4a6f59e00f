// Segmented ring: a whole ring allreduce for one chunk of the vector after another. Each message
// carries one segment, which is still in cache when it is passed on. Two chunks are under way at
// once, so that one travels while the other is combined.
//
// Cost: with k segments, p to a chunk, 2(p-1)/p (kα + nβ). Operands are reordered.
// Source: Open MPI's coll/base component has the idea, for the reduce-scatter alone.
#include <tutti/parts/ring.hpp>
#include <tutti/parts/segments.hpp>

namespace tutti {
namespace {

constexpr unsigned chunks_at_once = 2;

std::size_t chunks_of(const Choice& choice, std::size_t count, Bytes element_size, Rank ranks) {
  const std::size_t max_block_length = Blocks{count, ranks}.count(0);
  return parts::segments_of(max_block_length, element_size, choice.number("segment"));
}

Task run_segmented_ring_allreduce(Channel channel, Arguments arguments) {
  const parts::Ring ring{channel, *arguments.choice};
  const std::size_t chunks =
      chunks_of(*arguments.choice, arguments.data.count, channel.element_size(), channel.size());
  return parts::in_segments(
      channel, arguments.data, chunks, chunks_at_once,
      [ring](Channel lane, Slice chunk) { return parts::ring_allreduce(lane, ring, chunk); });
}

Cost segmented_ring_allreduce_cost(const Shape& shape, const Choice& choice) {
  Cost all = 2 * parts::ring_cost(shape);
  all.messages *=
      static_cast<double>(chunks_of(choice, shape.count, shape.element_size, shape.ranks()));
  return all;
}

std::optional<Estimate> estimate_allreduce_segmented_ring(const Estimator& on,
                                                          const Choice& choice) {
  const Pattern ring = parts::ring_pattern(on.group(), choice);
  const auto chunks =
      static_cast<double>(chunks_of(choice, on.shape().count, on.shape().element_size, on.ranks()));
  const double at_once = std::min<double>(chunks, chunks_at_once);
  const double segment = parts::block_bytes(on) / chunks;
  return ((on.ranks() - 1) * chunks / at_once) *
         (on.ring_step(ring, segment, Receipt::combines, at_once) +
          on.ring_step(ring, segment, Receipt::stores, at_once));
}

}  // namespace

namespace catalogue {
Algorithm allreduce_segmented_ring() {
  return {.collective = Collective::allreduce,
          .name = "segmented-ring",
          .run = run_segmented_ring_allreduce,
          .summary = "a ring for one chunk after another, in cache-sized messages",
          .parameters = {parts::segment_parameter("256KiB"), parts::order_parameter()},
          .formula = "2(p-1)/p (kα + nβ)",
          .cost = segmented_ring_allreduce_cost,
          .estimate = estimate_allreduce_segmented_ring,
          .open_mpi = {.name = "segmented_ring",
                       .number = 5,
                       .hazard = OpenMpiAlgorithm::Hazard::non_commutative_operators,
                       .settings = {"segment=256KiB"}}};
}
}  // namespace catalogue

}  // namespace tutti

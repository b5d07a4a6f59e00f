// Forest: the vector is shared out among spanning trees that are packed into the job's own network,
// so that every link carries as much as its rate allows. Segments stream up the trees to be
// combined, and down them to be spread. A slow host is a leaf of every tree, and so sends and
// receives the vector of an allreduce only once, and both at the same time.
//
// Cost: with k segments and trees of depth d, (k + d)(α + nβ/k), where nβ is the time that the
// busiest link needs. Operands are reordered.
// Source: Zhao et al., "ForestColl: throughput-optimal collective communications on heterogeneous
// network fabrics", 2024.
#include <fmt/core.h>

#include <deque>
#include <tutti/parts/segments.hpp>

#include "algorithms/base/text.hpp"
#include "algorithms/collectives/forest/pace.hpp"
#include "algorithms/selection/teams.hpp"

namespace tutti::forest {
namespace {

// Every rank plans all trees, and with blocks there are at least as many trees as ranks.
constexpr Rank max_ranks = 4096;
constexpr Rank max_ranks_with_blocks = 1024;
// On a larger intact fabric, `forest` gains nothing over the other algorithms.
constexpr Rank max_ranks_if_intact = 256;

const selection::Network& network_of(const Group& group) {
  return selection::Teams::of(group).network();
}

std::size_t segment_bytes(const Timetable& timetable, const Shape& shape, const Choice& choice) {
  if (const std::size_t asked = choice.number("segment"); asked != 0) return asked;
  const std::size_t segments =
      best_segments(timetable, network_of(*shape.group), static_cast<double>(shape.size().value));
  return std::max<std::size_t>(1, (shape.count + segments - 1) / segments) *
         shape.element_size.value;
}

std::size_t segment_count(const Timetable& timetable, const Shape& shape, const Choice& choice) {
  return parts::segments_of(shape.count, shape.element_size,
                            segment_bytes(timetable, shape, choice));
}

std::shared_ptr<const Timetable> timetable_of(const Shape& shape) {
  return Timetable::of(*shape.group, shape.collective, shape.root);
}

// A rank's messages in one step.
struct StepMessages {
  void clear() {
    requests.clear();
    views.clear();
    slices.clear();
    to_combine.clear();
  }

  std::vector<Slice> slices;  // reserved in advance, since `views` point into it
  std::deque<Slices> views;
  std::vector<Slice> to_combine;  // the rank's own slices, to add to the partial results that came
  std::vector<Request> requests;
};

// Posts one rank's messages in one call.
class StepPoster {
 public:
  // `partial` is where a reduce combines; elsewhere it is the vector itself.
  StepPoster(const Timetable& timetable, Rank rank, const Arguments& arguments, Slice partial)
      : timetable_(&timetable),
        own_(&timetable.streams_of[rank]),
        partial_(partial),
        data_(arguments.data) {
    const bool by_root = has_blocks(arguments.choice->algorithm().collective);
    for (const Share& share : timetable.shares) {
      const Slice whole =
          by_root ? arguments.blocks.of(arguments.data, share.root) : arguments.data;
      const std::size_t first = whole.count * share.first / share.of;
      shares_.push_back(whole.sub(first, (whole.count * share.last / share.of) - first));
    }
    for (const std::uint32_t stream : *own_)
      crossings_ += timetable.streams[stream].crossings.size();
  }

  // The vector has `segments` segments, but a sampled prediction sends only the first `length`.
  void post(Channel channel, std::size_t step, std::size_t segments, std::size_t length,
            StepMessages& messages) const {
    messages.slices.reserve(crossings_);
    for (const std::uint32_t index : *own_) {
      const Stream& stream = timetable_->streams[index];
      const std::span<const Crossing> due = stream.in_step(step, length);
      if (due.empty()) continue;
      const Arc& arc = timetable_->overlay->arcs[stream.arc];
      const bool sends = arc.from == channel.rank();
      const std::size_t first = messages.slices.size();
      for (const Crossing& crossing : due) {
        const Slice slice = shares_[crossing.tree].part(step - crossing.lag, segments);
        if (slice.count == 0) continue;
        const bool is_own = stream.kind == Stream::Kind::down || (sends && crossing.from_leaf);
        messages.slices.push_back(is_own ? slice : within(partial_, slice, data_));
        if (!sends && stream.kind == Stream::Kind::first_up) messages.to_combine.push_back(slice);
      }
      const Slices& view = messages.views.emplace_back(std::span{messages.slices}.subspan(first));
      if (sends) {
        const Channel lane =
            stream.adapter < 0 ? channel : channel.via(stream.adapter, stream.queue);
        messages.requests.push_back(lane.send(arc.to, view));
      } else if (stream.kind == Stream::Kind::up) {
        messages.requests.push_back(channel.recv_combine(arc.from, view, Order::local_first));
      } else {
        messages.requests.push_back(channel.recv(arc.from, view));
      }
    }
  }

  Request combine(Channel channel, Slice own) const {
    const Slice partial = within(partial_, own, data_);
    return channel.combine(partial, own, partial);
  }

 private:
  // The part of `other` that lies where `slice` does in `whole`.
  static Slice within(Slice other, Slice slice, Slice whole) {
    return other.sub(slice.offset - whole.offset, slice.count);
  }

  const Timetable* timetable_;
  const std::vector<std::uint32_t>* own_;
  Slice partial_;
  Slice data_;
  std::vector<Slice> shares_;  // by tree
  std::size_t crossings_ = 0;
};

Task run_forest(Channel channel, Arguments arguments) {
  if (channel.size() == 1) co_return;
  const Shape shape{arguments.choice->algorithm().collective, &channel.group(),
                    arguments.data.count, channel.element_size(), arguments.root};
  const std::shared_ptr<const Timetable> timetable = timetable_of(shape);
  const std::size_t segments = segment_count(*timetable, shape, *arguments.choice);
  // A tree's first segments are one element longer, so short ones cannot stand for the others.
  constexpr std::size_t min_sampled_elements = 64;
  const bool may_sample = shape.count / segments >= min_sampled_elements * timetable->shares.size();
  const std::size_t length =
      may_sample ? detail::pipeline_length(channel, segments, timetable->depth + steps_per_hop)
                 : segments;
  const bool is_read_only = shape.collective == Collective::reduce && channel.rank() != shape.root;
  const Scratch partial = channel.scratch(is_read_only ? shape.count : 0);
  const StepPoster poster{*timetable, channel.rank(), arguments,
                          is_read_only ? partial.slice() : arguments.data};
  std::vector<StepMessages> under_way(steps_per_hop);
  const std::size_t steps = timetable->depth + length;
  for (std::size_t step = 0; step < steps + steps_per_hop; ++step) {
    StepMessages& messages = under_way[step % steps_per_hop];
    for (const Request& request : messages.requests) co_await request;
    for (const Slice own : messages.to_combine) co_await poster.combine(channel, own);
    messages.clear();
    if (step < steps) poster.post(channel, step, segments, length, messages);
  }
}

Cost forest_cost(const Shape& shape, const Choice& choice) {
  const std::shared_ptr<const Timetable> timetable = timetable_of(shape);
  const std::size_t segments = segment_count(*timetable, shape, choice);
  double messages = 0;
  for (const Stream& stream : timetable->streams)
    messages += static_cast<double>(stream.messages(segments));
  const double halves = shape.collective == Collective::allreduce ? 2 : 1;
  const double hops = halves * (shape.ranks() - 1);
  // Simulating three slices of a message takes about as long as simulating one copy.
  const auto pieces =
      static_cast<double>(std::min(timetable->shares.size() * segments, shape.count));
  return {messages, hops * static_cast<double>(shape.size().value), hops * pieces / 3};
}

std::string forest_refusal(const Shape& shape, const Choice& /*choice*/) {
  const Rank most = has_blocks(shape.collective) ? max_ranks_with_blocks : max_ranks;
  if (shape.ranks() > most)
    return fmt::format("forest plans {} for at most {} ranks", name_of(shape.collective), most);
  const Rank most_if_intact = (shape.group->geometry().torus.empty() ? 1 : 2) * max_ranks_if_intact;
  if (shape.ranks() <= most_if_intact || network_of(*shape.group).is_irregular()) return {};
  return fmt::format("above {} ranks, forest plans only for a damaged or irregular fabric",
                     most_if_intact);
}

// Planning delays the first call, so `auto` asks for it only where the other algorithms may be far
// off, and not for vectors so short that latency decides.
bool is_worth_planning(const Estimator& on, const selection::Network& network) {
  constexpr double min_bytes = 64 << 10;
  constexpr double min_bytes_per_rank = 1 << 10;
  // Behind a slow cable even short vectors take long, and a small job is planned quickly.
  constexpr double min_bytes_if_uneven = 4 << 10;
  if (on.ranks() <= max_ranks_if_intact && on.bytes() >= min_bytes_if_uneven && network.is_uneven())
    return true;
  if (on.bytes() < std::max(min_bytes, min_bytes_per_rank * on.ranks())) return false;
  return network.is_irregular() || network.has_idle_links(on.shape().collective);
}

std::optional<Estimate> estimate_forest(const Estimator& on, const Choice& choice) {
  const selection::Network& network = network_of(on.group());
  if (!is_worth_planning(on, network)) return std::nullopt;
  const std::shared_ptr<const Timetable> timetable = timetable_of(on.shape());
  return time_of(*timetable, network, on.bytes(), segment_count(*timetable, on.shape(), choice));
}

std::string spell_out_forest(const Shape& shape, const Choice& choice) {
  return "forest:segment=" +
         detail::exactly(Bytes{segment_bytes(*timetable_of(shape), shape, choice)});
}

// With `spell_out`, `auto` leaves the segment to the algorithm and never takes it for a phase.
Algorithm forest_algorithm(Collective collective) {
  return {.collective = collective,
          .name = "forest",
          .run = run_forest,
          .summary = "weighted trees, packed into the job's own network",
          .parameters = {parts::segment_parameter()},
          .formula = "(k + d)(α + nβ/k)",
          .cost = forest_cost,
          .refusal = forest_refusal,
          .estimate = estimate_forest,
          .spell_out = spell_out_forest,
          .hints = {.plans = true}};
}

}  // namespace
}  // namespace tutti::forest

namespace tutti::catalogue {

Algorithm allreduce_forest() { return forest::forest_algorithm(Collective::allreduce); }
Algorithm reduce_forest() { return forest::forest_algorithm(Collective::reduce); }
Algorithm broadcast_forest() { return forest::forest_algorithm(Collective::broadcast); }
Algorithm allgather_forest() { return forest::forest_algorithm(Collective::allgather); }
Algorithm reduce_scatter_forest() { return forest::forest_algorithm(Collective::reduce_scatter); }

}  // namespace tutti::catalogue

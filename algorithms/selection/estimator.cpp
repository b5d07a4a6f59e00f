// As in the simulator, a message costs an overhead at each end, its bytes, a latency, and perhaps a
// handshake and a reduction.
#include <algorithm>
#include <tutti/estimate.hpp>

#include "algorithms/selection/stated_traffic.hpp"
#include "algorithms/selection/teams.hpp"

namespace tutti {
namespace {

using selection::Network;
using selection::Traffic;

Bytes whole_bytes(double bytes) { return {static_cast<std::uint64_t>(std::min(bytes, 0x1p63))}; }

// A pattern's traffic at one size.
struct Priced {
  Priced(const selection::Teams& teams, Pattern pattern, double unit, double combine_slowdown)
      : traffic(&teams.traffic(pattern, /*striped=*/false)), bytes(unit) {
    const Bytes message = whole_bytes(traffic->largest_share * bytes);
    if (teams.network().stripes(message)) traffic = &teams.traffic(pattern, /*striped=*/true);
    costs = teams.network().costs(message, traffic->through_memory);
    if (message.value > 0) combine = (combine_slowdown / traffic->largest_share) * costs.combine;
  }

  Seconds flow(double seconds_per_byte) const {
    return {seconds_per_byte * bytes * costs.slowdown};
  }

  Estimate loads() const {
    Estimate estimate;
    for (std::size_t level = 0; level < Estimate::levels; ++level)
      estimate.busy[level] = flow(traffic->busiest_link[level]);
    estimate.busy[Estimate::processor] += (traffic->busiest_rank.messages * costs.overhead) +
                                          (traffic->busiest_rank.combined_share * combine);
    return estimate;
  }

  // From a send to the end of its receive, on average.
  Seconds hop(double seconds_per_byte) const {
    return ((costs.handshake ? 3 : 1) * traffic->mean_latency) + (2 * costs.overhead) +
           flow(seconds_per_byte) + (traffic->largest_share * combine);
  }

  // The same where the flows of a round keep in step, and so meet on links and at processors.
  Seconds hop_in_step() const {
    const double others = traffic->busiest_rank.receives - 1;
    return hop(traffic->mean_seconds_per_byte) +
           (others * (costs.overhead + (traffic->largest_share * combine)));
  }

  const Traffic* traffic;
  double bytes;
  Network::Costs costs;
  Seconds combine;  // of all `bytes`
};

Estimate on_processor(Seconds time) { return {time, {time}}; }

}  // namespace

Seconds Estimate::bottleneck() const { return std::ranges::max(busy); }

Seconds Estimate::link_bottleneck() const {
  return std::ranges::max(std::span{busy}.subspan(host));
}

Estimate Estimate::pipelined(double count, double window) const {
  Estimate all = count * *this;
  const double later = std::max(count - 1, 0.0);
  // Pieces that arrive faster than a processor takes them queue there, and what they set off waits
  // behind them.
  constexpr double max_queued = 16;
  const Seconds queued = std::min({later, window, max_queued}) *
                         std::max(busy[processor] - link_bottleneck(), Seconds{});
  all.time = time + queued + (later * std::max(bottleneck(), (1 / window) * (time + queued)));
  return all;
}

Estimate Estimator::logged(Estimate estimate, Pattern pattern, double bytes, double times,
                           bool is_chain) const {
  if (log_ == nullptr) return estimate;
  if (log_->uses.size() == log_->counted) estimate.repeats = times;
  log_->uses.push_back({pattern, bytes, is_chain});
  return estimate;
}

Estimate Estimator::rounds(Pattern pattern, double bytes, Receipt receipt) const {
  const Priced priced{*teams_, pattern, bytes,
                      receipt == Receipt::combines ? combine_slowdown_ : 0};
  const Traffic& traffic = *priced.traffic;
  Estimate estimate = priced.loads();
  const Network& network = teams_->network();
  Seconds for_length;
  Seconds with_handshake;
  for (const Traffic::Rounds& each : traffic.rounds) {
    // On most networks no round adds anything here, so the costs are not asked for.
    if (!priced.costs.handshake && !priced.costs.grows) break;
    const Network::Costs costs =
        network.costs(whole_bytes(each.share * bytes), each.through_memory);
    if (costs.grows)
      for_length +=
          2 * each.count * (costs.overhead - network.costs({}, each.through_memory).overhead);
    if (costs.handshake) with_handshake += each.latency;
  }
  const double latencies =
      with_handshake.value > 0 ? 1 + (2 * (with_handshake / traffic.latency_of_rounds)) : 1;
  // With no handshake, later rounds reach a slow rank early and hold up the round that it is in.
  constexpr double early_rounds = 1.1;
  const double crowding =
      !priced.costs.handshake && traffic.rounds.size() > 1 && network.is_uneven() ? early_rounds
                                                                                  : 1;
  estimate.time = estimate.bottleneck();
  for (const Traffic::FlowChain& path : traffic.longest) {
    if (path.needs_handshakes && !priced.costs.handshake) continue;
    estimate.time =
        std::max(estimate.time, (latencies * path.latency) + path.overhead + for_length +
                                    priced.flow(crowding * path.seconds_per_byte) +
                                    (path.combined_share * priced.combine));
  }
  return logged(estimate, pattern, bytes, 1);
}

Estimate Estimator::burst(Pattern pattern, double bytes, double times) const {
  const Priced priced{*teams_, pattern, bytes, 0};
  const Traffic& traffic = *priced.traffic;
  Estimate estimate = times * priced.loads();
  const Seconds overhead = times * priced.costs.overhead;
  const Seconds flows = times * priced.flow(std::ranges::max(traffic.busiest_link));
  const Seconds sending = traffic.busiest_rank.sends * overhead;
  const Seconds receiving = traffic.busiest_rank.receives * overhead;
  // Flows that share a link end together, and only then do their receivers see them.
  const Seconds at_ends = priced.costs.overhead + std::max(sending, flows + receiving);
  estimate.time = std::max(sending + receiving,
                           at_ends + ((priced.costs.handshake ? 3 : 1) * traffic.max_latency));
  return logged(estimate, pattern, bytes, times);
}

Estimate Estimator::ring_step(Pattern rings, double bytes, Receipt receipt, double at_once) const {
  const Priced priced{*teams_, rings, bytes, receipt == Receipt::combines ? combine_slowdown_ : 0};
  const Traffic& traffic = *priced.traffic;
  Estimate estimate = at_once * priced.loads();
  const bool overlap = at_once > 1 || (rings.takes_turns && traffic.busiest_rank.sends > 1);
  const Seconds round_the_ring =
      overlap ? priced.hop(traffic.mean_seconds_per_byte_alone) : priced.hop_in_step();
  // Channels that take turns leave their link idle now and then.
  const Seconds idle = overlap && rings.takes_turns ? 0.25 * priced.hop(0) : Seconds{};
  estimate.time = std::max(estimate.bottleneck() + idle, round_the_ring);
  // The slowest flow cannot begin again before its own ends are done with it.
  for (const Traffic::FlowChain& path : traffic.longest) {
    Seconds again = priced.flow(path.seconds_per_byte) + priced.costs.overhead;
    if (priced.costs.handshake)
      again += (2 * path.latency) + (traffic.largest_share * priced.combine);
    estimate.time = std::max(estimate.time, again);
  }
  return logged(estimate, rings, bytes, at_once);
}

Estimate Estimator::chain(Pattern rings, double bytes, Receipt receipt) const {
  const Priced priced{*teams_, rings, bytes, receipt == Receipt::combines ? combine_slowdown_ : 0};
  Estimate estimate = priced.loads();
  // One chain has a single hop under way, but several may meet on every hop.
  const Traffic& traffic = *priced.traffic;
  Seconds hop = priced.hop(teams_->size() > 1 ? traffic.mean_seconds_per_byte
                                              : traffic.mean_seconds_per_byte_alone);
  if (teams_->size() == 1 && !rings.takes_turns && traffic.busiest_rank.sends > 1)
    hop = priced.hop_in_step();
  estimate.time = std::max(estimate.bottleneck(), (ranks() - 1) * hop);
  return logged(estimate, rings, bytes, 1, /*is_chain=*/true);
}

Estimate Estimator::copy(double bytes) const {
  return on_processor(teams_->network().copy_time(whole_bytes(bytes)));
}

Estimate Estimator::combine(double bytes) const {
  return on_processor(combine_slowdown_ *
                      teams_->network().costs(whole_bytes(bytes), /*through_memory=*/true).combine);
}

}  // namespace tutti

#include "scenarios/measure/calibration/live.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <numeric>

#include "scenarios/measure/calibration/observations.hpp"

namespace tutti::scenarios {
namespace {

// A goodput up to this far above the line rate is put down to measurement error.
constexpr double measuring_error = 0.03;
// A probe uses the caches differently from a collective, and the fit is for collectives.
constexpr double weight_of_probe = 0.1;
// Enough for a simulated exchange to reach a steady state.
constexpr std::size_t simulated_repeats = 4;

class LiveCalibrator {
 public:
  LiveCalibrator(const Probes& probes, const Cluster* base)
      : probes_(probes), base_(base), start_(starting_topology()) {}

  LiveCalibration calibrate(const StudyOptions& options) {
    start_from_lines();
    const Cluster start{std::make_shared<topology::Topology>(start_)};
    if (probes_.between_hosts) observe_path(start, *probes_.between_hosts, {{from_}, {to_}});
    if (probes_.within_host) observe_path(start, *probes_.within_host, {{from_, 0}, {from_, 1}});
    if (probes_.whole_host) observe_ring(*probes_.whole_host);
    observe_local(probes_.reduction, &topology::HostModel::reduce_rate);
    observe_local(probes_.copy, &topology::HostModel::copy_rate);
    if (!can_fit()) return unfitted();
    calibration_.fit =
        fit_cluster(start, observations_, {.any_bandwidth = base_ == nullptr}, options);

    for (const auto& [line, first] : first_observations_) {
      const auto begin = calibration_.fit.predicted.begin() + first;
      calibration_.predicted[line].assign(begin, begin + std::ssize(line->samples));
    }

    for (const auto& [call, observation] : calls_)
      calibration_.calls.emplace_back(call, calibration_.fit.predicted[observation]);
    return calibration_;
  }

 private:
  // The values from which a fit would start: those of the straight lines through the probes.
  LiveCalibration unfitted() {
    std::vector<FittedValue>& values = calibration_.fit.values;
    for (const Unknown& each : unknowns_of(start_, observations_, {})) {
      if (values.empty() || values.back().key != each.key)
        values.push_back({each.key, each.unit, {}, each.value(), std::exp(each.spread)});
    }
    for (const auto& [line, first] : first_observations_) {
      for (const Sample& sample : line->samples)
        calibration_.predicted[line].push_back(line->start + (sample.size / line->rate));
    }
    return calibration_;
  }

  topology::Topology starting_topology() {
    if (base_ != nullptr && base_->gpus() > 0)
      throw InputError(
          "--cluster: the cluster has GPUs, but tutti's own jobs do not use them; give a log of "
          "nccl-tests as --measured");
    if (base_ != nullptr) return base_->topology();
    // A cluster needs a bandwidth, although no job on one host uses it.
    calibration_.bandwidth =
        (probes_.between_hosts ? probes_.between_hosts : probes_.within_host)->one_way.rate;
    return Cluster{fmt::format("switch:hosts={},bandwidth={:.0f}Bps", probes_.host_count,
                               calibration_.bandwidth->value)}
        .topology();
  }

  void start_from_lines() {
    topology::HostModel& host = start_.host;
    const auto latency_of = [](const PathProbe& path) {
      return std::max(Seconds{}, path.one_way.start - (2 * path.overhead));
    };
    host.reduce_rate = probes_.reduction.rate;
    host.copy_rate = probes_.copy.rate;
    // The probes give the cost of a message, and a call adds little to that.
    host.call_overhead = Seconds{10e-9};
    if (const auto& path = probes_.within_host) {
      (probes_.between_hosts || host.memory_overhead ? host.memory_overhead.emplace()
                                                     : host.overhead) = path->overhead;
      host.copy_rate = path->one_way.rate;
      host.memory_bandwidth = probes_.whole_host
                                  ? std::max(path->one_way.rate, probes_.whole_host->rate)
                                  : path->one_way.rate;
      host.memory_latency = latency_of(*path);
    }
    const auto& path = probes_.between_hosts;
    if (!path) return;
    host.overhead = path->overhead;
    const std::vector<topology::LinkId> links = measured_route(*path);
    Bandwidth line_rate = topology::free_rate;
    for (const topology::LinkId link : links)
      line_rate = std::min(line_rate, start_.cables[link / 2].bandwidth);
    start_.efficiency = std::min(1.0, path->one_way.rate / line_rate);
    if (path->one_way.rate > (1 + measuring_error) * line_rate)
      calibration_.exceeded_line_rate = line_rate;
    for (topology::Cable& cable : start_.cables)
      cable.latency = (1.0 / static_cast<double>(links.size())) * latency_of(*path);
  }

  std::vector<topology::LinkId> measured_route(const PathProbe& path) {
    const auto host_of = [&](Rank rank) {
      return static_cast<topology::HostId>(std::ranges::find(start_.names, probes_.hosts[rank]) -
                                           start_.names.begin());
    };
    from_ = host_of(path.from);
    to_ = host_of(path.to);
    if (from_ >= start_.hosts || to_ >= start_.hosts || from_ == to_) {
      if (start_.hosts < 2)
        throw InputError("--cluster: the cluster has one host, but the job has several");
      from_ = 0;
      to_ = 1;
      if (base_ != nullptr) calibration_.stand_ins = {start_.names[from_], start_.names[to_]};
    }
    std::vector<topology::LinkId> links;
    topology::route(Cluster{std::make_shared<topology::Topology>(start_)}, {from_}, {to_}, links);
    return links;
  }

  const topology::Placement& keep_placement(std::vector<topology::RankLocation> locations) {
    std::vector<int> hosts;
    for (const topology::RankLocation location : locations)
      hosts.push_back(static_cast<int>(location.host));
    return placements_.emplace_back(topology::Placement{
        std::move(locations), Hierarchy{std::vector<std::vector<int>>{hosts}}, {}});
  }

  void observe_line(const TimeLine& line, double weight,
                    const std::function<Observation(const Sample&)>& observe) {
    first_observations_[&line] = std::ssize(observations_);
    for (const Sample& sample : line.samples)
      observations_.emplace_back(observe(sample)).weight = weight;
  }

  void observe_local(const TimeLine& line,
                     topology::BySize<Bandwidth> topology::HostModel::* rate) {
    const bool is_reduction = rate == &topology::HostModel::reduce_rate;
    // If collectives within a host were measured, they determine these rates instead.
    observe_line(line, probes_.within_host ? 0.0 : weight_of_probe, [&](const Sample& sample) {
      const auto predict = [=](const Cluster& cluster, bool /*rough*/) {
        return (topology::host_model(cluster).*rate).time(sample.size);
      };
      return Observation{.predict = predict,
                         .measured = sample.seconds,
                         .size = sample.size,
                         .least_message = sample.size,
                         .reduces = is_reduction,
                         .copies = !is_reduction};
    });
  }

  void observe_path(const Cluster& start, const PathProbe& path,
                    std::vector<topology::RankLocation> ends) {
    const topology::Placement& pair = keep_placement(std::move(ends));
    const auto trips = [](Bytes size, std::size_t messages) {
      return sim::ProtocolStep{[=](Channel channel, Slice data) {
                                 return round_trips(channel, data, 0, 1, messages, 1);
                               },
                               size};
    };
    // Between hosts only round trips are timed by one clock, so there they count in full.
    const bool crosses = pair.hierarchy.domains(0) > 1;
    observe_line(path.one_way, crosses ? 1 : weight_of_probe, [&](const Sample& sample) {
      return observe_protocol(pair, trips(sample.size, 1), sample.size, 2, sample.seconds);
    });
    const Bytes smallest = path.one_way.samples.front().size;
    observations_.push_back(
        observe_protocol(pair, trips(smallest, burst_messages), smallest, 1, path.burst));
    // Ranks on two hosts start a call up to a latency apart, so only a long one is timed well.
    const Seconds least = crosses ? 20 * path.one_way.start : Seconds{};
    for (const CallSample& call : path.calls) {
      if (call.seconds < least.value) continue;
      calls_.emplace_back(&call, observations_.size());
      observations_.push_back(observe_collective(start, pair, {.collective = call.collective},
                                                 {call.bytes}, {call.algorithm}, {call.seconds}));
    }
  }

  void observe_ring(const TimeLine& line) {
    std::vector<Rank> ranks(probes_.whole_host_ranks);
    std::iota(ranks.begin(), ranks.end(), 0);
    std::vector<topology::RankLocation> locations;
    for (const Rank rank : ranks) locations.push_back({from_, static_cast<std::uint32_t>(rank)});
    const topology::Placement& host = keep_placement(std::move(locations));
    const auto run = [ring = std::make_shared<std::vector<Rank>>(ranks)](Channel channel,
                                                                         Slice data) {
      return pass_round(channel, data, ring.get(), simulated_repeats);
    };
    // With two ranks, the allgathers have measured the same traffic already.
    observe_line(line, ranks.size() > 2 ? weight_of_probe : 0, [&](const Sample& sample) {
      const Bytes message{sample.size.value / ranks.size()};
      return observe_protocol(host, {run, {2 * message.value}}, message, simulated_repeats,
                              sample.seconds);
    });
  }

  const Probes& probes_;
  const Cluster* base_;
  LiveCalibration calibration_;
  topology::Topology start_;
  topology::HostId from_ = 0;
  topology::HostId to_ = 0;
  std::deque<topology::Placement> placements_;
  std::vector<Observation> observations_;
  std::vector<std::pair<const CallSample*, std::size_t>> calls_;  // with their observations
  std::map<const TimeLine*, std::ptrdiff_t> first_observations_;
};

}  // namespace

bool can_fit() { return TUTTI_WITH_SIMGRID != 0; }

LiveCalibration calibrate(const Probes& probes, const Cluster* base, const StudyOptions& options) {
  return LiveCalibrator{probes, base}.calibrate(options);
}

}  // namespace tutti::scenarios

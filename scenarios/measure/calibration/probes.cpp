#include "scenarios/measure/calibration/probes.hpp"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <map>
#include <tutti/error.hpp>

#include "algorithms/runtime/context.hpp"
#include "scenarios/measure/bench/measure.hpp"

namespace tutti::scenarios {

Task round_trips(Channel channel, Slice data, Rank first, Rank second, std::size_t messages,
                 std::size_t trips) {
  for (std::size_t trip = 0; trip < trips; ++trip) {
    if (channel.rank() == first) {
      for (std::size_t i = 0; i < messages; ++i) co_await channel.send(second, data);
      co_await channel.recv(second, data);
    } else if (channel.rank() == second) {
      for (std::size_t i = 0; i < messages; ++i) co_await channel.recv(first, data);
      co_await channel.send(first, data);
    }
  }
}

Task pass_round(Channel channel, Slice data, const std::vector<Rank>* ring, std::size_t steps) {
  const std::size_t size = ring->size();
  const auto place =
      static_cast<std::size_t>(std::ranges::find(*ring, channel.rank()) - ring->begin());
  for (std::size_t step = 0; place < size && step < steps; ++step) {
    const Request in = channel.recv((*ring)[(place + size - 1) % size], data.part(1, 2));
    const Request out = channel.send((*ring)[(place + 1) % size], data.part(0, 2));
    co_await in;
    co_await out;
  }
}

namespace {

constexpr Seconds time_for_batch{0.001};
constexpr Seconds time_for_calls{0.005};
constexpr Seconds long_enough{0.15};
constexpr std::size_t batches = 9;
constexpr std::size_t fewer_batches = 5;  // for sizes that are slow

class Prober {
 public:
  Prober(const Communicator& world, const std::vector<Bytes>& sizes)
      : world_(world), sizes_(sizes) {}

  PathProbe path(Rank from, Rank to) {
    const auto trip = [&](Bytes size, std::size_t messages) {
      const std::span<std::byte> data =
          room(size.value, world_.rank() == from || world_.rank() == to);
      return time_of(from, [&](std::size_t trips) {
        world_.context()->run_protocol(data, [&](Channel channel, Slice slice) {
          return round_trips(channel, slice, from, to, messages, trips);
        });
      });
    };
    const TimeLine one_way = sweep([&](Bytes size) { return Sample{size, 0.5 * trip(size, 1)}; });
    const Seconds burst = trip(sizes_.front(), burst_messages);
    const Seconds longer_by = burst - trip(sizes_.front(), 1);
    // Both ends pay the overhead within the time of one message, so it is at most half of that.
    return {from,
            to,
            one_way,
            std::clamp((1.0 / (burst_messages - 1)) * longer_by, Seconds{}, 0.5 * one_way.start),
            burst,
            {}};
  }

  // A call also waits for caches and for its peer, which back-to-back messages do not show.
  std::vector<CallSample> collectives(Rank first, Rank second) const {
    const bool takes_part = world_.rank() == first || world_.rank() == second;
    const Communicator pair = world_.split(takes_part ? 0 : 1, world_.rank() == first ? 0 : 1);
    std::vector<CallSample> samples;
    for (const Collective collective :
         {Collective::allreduce, Collective::broadcast, Collective::allgather}) {
      BenchCase what{.collective = collective,
                     .element = element_of(Type::float32, reduces(collective) ? Op::sum : Op::none),
                     .iters = 3,
                     .warmup = 2,
                     .separate = true};
      for (std::size_t i = 0; takes_part && i < sizes_.size(); ++i) {
        what.size = sizes_[i];
        what.iters = 3;
        Measurement result = measure(pair, what);
        what.iters = static_cast<std::size_t>(
            std::min(time_for_calls / std::max(result.seconds, Seconds{1e-9}), 500.0));
        if (what.iters > 3U) result = measure(pair, what);
        if (result.size.value > 0 && result.seconds.value > 0)
          samples.push_back({collective, result.chosen, result.size.value, result.seconds.value});
        if (result.seconds > long_enough) break;
      }
    }
    std::size_t count = samples.size();
    world_.broadcast(count, first);
    samples.resize(count);
    world_.broadcast(samples, first);
    return samples;
  }

  TimeLine ring(const std::vector<Rank>& ranks) {
    return sweep([&](Bytes size) {
      const auto data = room(2 * size.value, std::ranges::count(ranks, world_.rank()) > 0);
      return Sample{{size.value * ranks.size()}, time_of(ranks.front(), [&](std::size_t steps) {
                      world_.context()->run_protocol(data, [&](Channel channel, Slice slice) {
                        return pass_round(channel, slice, &ranks, steps);
                      });
                    })};
    });
  }

  /// `work(to, from, bytes)` on rank 0.
  template <class Work>
  TimeLine local(const Work& work) {
    return sweep([&](Bytes size) {
      const std::size_t aligned = (size.value + 63) / 64 * 64;
      const std::span<std::byte> data = room(2 * aligned, world_.rank() == 0);
      return Sample{
          size, time_of(0, [&](std::size_t calls) {
            const auto start = std::chrono::steady_clock::now();
            for (std::size_t i = 0; !data.empty() && i < calls; ++i)
              work(data.data(), &data[aligned], size.value);
            // A simulated rank's clock advances only through `compute`.
            world_.compute(
                {std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count()});
          })};
    });
  }

 private:
  std::span<std::byte> room(std::size_t bytes, bool takes_part) {
    if (!takes_part) return {};
    if (buffer_.size() < bytes) buffer_.resize(bytes);
    return std::span{buffer_}.first(bytes);
  }

  TimeLine sweep(const std::function<Sample(Bytes)>& sample_at) const {
    std::vector<Sample> samples;
    for (const Bytes size : sizes_) {
      samples.push_back(sample_at(size));
      if (samples.size() >= 3 && samples.back().seconds > long_enough) break;
    }
    return fit_line(std::move(samples));
  }

  /// The time of one of the repetitions that `repeat` makes, by the clock of `keeper`.
  Seconds time_of(Rank keeper, const std::function<void(std::size_t)>& repeat) const {
    const auto timed = [&](std::size_t rounds, std::size_t repetitions) {
      std::vector<double> times;
      for (std::size_t round = 0; round < rounds; ++round) {
        const Seconds start = world_.now();
        repeat(repetitions);
        times.push_back((world_.now() - start).value / static_cast<double>(repetitions));
      }
      // Disturbances only ever add time, so the lower quartile is used.
      std::ranges::sort(times);
      Seconds time{std::max(times[rounds / 4], 1e-10)};
      world_.run({.collective = Collective::broadcast,
                  .count = sizeof time,
                  .output = &time,
                  .root = keeper});
      return time;
    };
    const Seconds estimate = timed(2, 1);
    return timed(estimate > 10 * time_for_batch ? fewer_batches : batches,
                 static_cast<std::size_t>(std::clamp(time_for_batch / estimate, 1.0, 10'000.0)));
  }

  const Communicator& world_;
  const std::vector<Bytes>& sizes_;
  std::vector<std::byte> buffer_;
};

// A machine's speed drifts over seconds, so calls are timed in passes, and the median is used.
void measure_calls(const Prober& prober, PathProbe& path) {
  constexpr std::size_t max_passes = 7;
  constexpr double seconds_for_passes = 1;
  std::map<std::pair<Collective, std::uint64_t>, std::vector<CallSample>> by_case;
  double spent = 0;
  for (std::size_t pass = 0; pass < max_passes && spent < seconds_for_passes; ++pass) {
    for (const CallSample& sample : prober.collectives(path.from, path.to)) {
      by_case[{sample.collective, sample.bytes}].push_back(sample);
      spent += sample.seconds;
    }
  }
  for (auto& [key, samples] : by_case) {
    std::ranges::sort(samples, {}, &CallSample::seconds);
    path.calls.push_back(samples[(samples.size() - 1) / 2]);
  }
}

// The ranks of the first host that has several, or none.
std::vector<Rank> ranks_sharing_a_host(const Hierarchy& hierarchy) {
  std::vector<std::vector<Rank>> by_host(hierarchy.domains(0));
  for (Rank rank = 0; rank < hierarchy.size(); ++rank)
    by_host[hierarchy.domain(0, rank)].push_back(rank);
  const auto shared =
      std::ranges::find_if(by_host, [](const auto& ranks) { return ranks.size() > 1; });
  return shared == by_host.end() ? std::vector<Rank>{} : *shared;
}

std::optional<Rank> nearest_on_another_host(const Hierarchy& hierarchy) {
  for (int level = 1; level <= hierarchy.levels(); ++level) {
    for (Rank rank = 1; rank < hierarchy.size(); ++rank) {
      const bool near = level == hierarchy.levels() || hierarchy.domain(level, rank) == 0;
      if (near && hierarchy.domain(0, rank) != 0) return rank;
    }
  }
  return std::nullopt;
}

}  // namespace

Probes probe(const Communicator& world, const std::vector<Bytes>& sizes) {
  if (world.size() < 2) {
    throw InputError(
        "calibration needs at least two ranks; run it under a launcher, as in "
        "'tutti launch -n 2 -- tutti calibrate --output cluster.yaml'");
  }
  Prober prober{world, sizes};
  Probes probes;
  probes.hosts = host_of_each_rank(world);
  probes.host_count = world.hierarchy().domains(0);
  if (const auto other = nearest_on_another_host(world.hierarchy()))
    probes.between_hosts = prober.path(0, *other);
  if (const std::vector<Rank> ranks = ranks_sharing_a_host(world.hierarchy()); !ranks.empty()) {
    probes.within_host = prober.path(ranks[0], ranks[1]);
    probes.whole_host = prober.ring(ranks);
    probes.whole_host_ranks = static_cast<Rank>(ranks.size());
  }
  const Element sum = element_of(Type::float32, Op::sum);
  probes.reduction = prober.local([&](std::byte* to, const std::byte* from, std::size_t bytes) {
    sum.kernel(to, to, from, bytes / sum.size, sum.context);
  });
  probes.copy = prober.local([](std::byte* to, const std::byte* from, std::size_t bytes) {
    std::memcpy(to, from, bytes);
  });
  for (std::optional<PathProbe>* path : {&probes.between_hosts, &probes.within_host}) {
    if (*path) measure_calls(prober, **path);
  }
  return probes;
}

}  // namespace tutti::scenarios

#include "scenarios/measure/bench/measure.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <map>
#include <thread>
#include <tutti/error.hpp>
#include <utility>

#include "algorithms/base/host_name.hpp"
#include "algorithms/base/text.hpp"
#include "algorithms/runtime/context.hpp"
#include "algorithms/runtime/layout.hpp"
#include "scenarios/measure/bench/buffers.hpp"

namespace tutti::scenarios {
namespace {

constexpr Seconds time_for_warmup{0.01};
constexpr Seconds time_for_case{0.1};
constexpr double max_iters = 100'000;

void run_allreduce(const BasicCommunicator& world, void* data, std::size_t count, Type type,
                   Op op) {
  world.run({.collective = Collective::allreduce,
             .element = element_of(type, op),
             .count = count,
             .output = data});
}

std::uint64_t total(const BasicCommunicator& world, std::uint64_t own) {
  run_allreduce(world, &own, 1, Type::uint64, Op::sum);
  return own;
}

template <class T>
std::vector<T> from_all(const BasicCommunicator& world, const T& own) {
  std::vector<T> all(world.size());
  all[world.rank()] = own;
  world.run(
      {.collective = Collective::allgather, .count = all.size() * sizeof(T), .output = all.data()});
  return all;
}

void run_barrier(const BasicCommunicator& world) { world.run({.collective = Collective::barrier}); }

Seconds latest(const BasicCommunicator& world, Seconds own) {
  run_allreduce(world, &own.value, 1, Type::float64, Op::max);
  return own;
}

Seconds time_calls(const BasicCommunicator& world, const RawCall& call, const Options& options,
                   std::size_t calls) {
  run_barrier(world);
  const Seconds start = world.now();
  for (std::size_t i = 0; i < calls; ++i) world.run(call, options);
  return latest(world, {(world.now() - start).value / static_cast<double>(calls)});
}

// Ranks leave a barrier up to a latency apart, which is as long as a short call takes. Ranks on one
// host share a clock, so they agree on a start time instead, `notice` from now.
Seconds time_from_one_moment(const BasicCommunicator& world, const RawCall& call,
                             const Options& options, Seconds notice) {
  const Seconds start = latest(world, world.now()) + notice;
  // A simulated rank's clock advances only through `compute`.
  for (Seconds now = world.now(); now < start; now = world.now())
    world.compute(std::max(start - now, Seconds{1e-9}));
  world.run(call, options);
  return latest(world, world.now() - start);
}

// Spinning until the start time needs a core for each rank. The clocks are compared too, because
// TUTTI_LOCATION may put ranks of different machines on one host.
bool can_share_a_clock(const BasicCommunicator& world) {
  if (world.hierarchy().domains(0) > 1 ||
      std::cmp_greater(world.size(), std::thread::hardware_concurrency()))
    return false;
  run_barrier(world);
  const Seconds now = world.now();
  const Seconds last = latest(world, now);
  return latest(world, last - now) < time_for_warmup;
}

Seconds time_separately(const BasicCommunicator& world, const RawCall& call, const Options& options,
                        std::size_t calls) {
  std::vector<Seconds> times;
  const bool one_clock = can_share_a_clock(world);
  const Seconds notice =
      one_clock ? 4 * time_calls(world, {.collective = Collective::barrier}, {}, 16) : Seconds{};
  for (std::size_t i = 0; i < calls; ++i)
    times.push_back(one_clock ? time_from_one_moment(world, call, options, notice)
                              : time_calls(world, call, options, 1));
  std::ranges::sort(times);
  return times[(calls - 1) / 2];
}

std::size_t calls_in(Seconds budget, Seconds each, double least) {
  return static_cast<std::size_t>(
      std::clamp(budget / std::max(each, Seconds{1e-9}), least, max_iters));
}

// The time of a call once connections are open and pages are mapped.
Seconds warm_up(const BasicCommunicator& world, const RawCall& call, const Options& options) {
  Seconds each = time_calls(world, call, options, 1);
  for (std::size_t calls = 2; static_cast<double>(calls) * each < time_for_warmup && calls < 4096;
       calls *= 4) {
    each = time_calls(world, call, options, calls);
  }
  return each < time_for_case ? std::min(each, time_calls(world, call, options, 1)) : each;
}

class RoundTimer {
 public:
  RoundTimer(const BasicCommunicator& world, const BisectionCase& what)
      : world_(world), reps_(what.reps), half_(what.size.value), data_(2 * half_) {
    for (std::size_t i = 0; i < half_; ++i) data_[i] = byte_of(world.rank(), i);
  }

  /// How long this rank took to receive its flow.
  Seconds run(const std::vector<bisection::Flow>& flows) {
    const bisection::Partners partners = partners_of(flows, world_.size())[world_.rank()];
    const std::span<std::byte> receive_buffer = std::span{data_}.subspan(half_);
    if (partners.from >= 0) std::ranges::fill(receive_buffer, std::byte{0});
    Seconds time;
    run_barrier(world_);
    world_.context()->run_protocol(data_, [&](Channel channel, Slice data) {
      return bisection::time_round(channel, data, partners, reps_, &time);
    });
    // Checking must not take a core from a flow that is still being timed.
    run_barrier(world_);
    for (std::size_t i = 0; partners.from >= 0 && i < half_; ++i) {
      wrong += receive_buffer[i] != byte_of(partners.from, i) ? 1 : 0;
    }
    return time;
  }

  std::uint64_t wrong = 0;

 private:
  static std::byte byte_of(Rank rank, std::size_t index) {
    return static_cast<std::byte>((index + (index >> 8U) + (index >> 16U) + (rank * 37U)) & 0xffU);
  }

  const BasicCommunicator& world_;
  std::size_t reps_;
  std::size_t half_;
  std::vector<std::byte> data_;
};

}  // namespace

std::vector<std::string> host_of_each_rank(const BasicCommunicator& world) {
  std::array<char, 128> own{};
  if (const char* location = std::getenv("TUTTI_LOCATION")) {
    detail::split(location, '.').back().copy(own.data(), own.size() - 1);
  } else {
    detail::own_host_name().copy(own.data(), own.size() - 1);
  }
  std::map<int, std::string> names;
  std::vector<std::string> hosts;
  for (const auto& name : from_all(world, own)) {
    const int domain = world.hierarchy().domain(0, static_cast<Rank>(hosts.size()));
    hosts.push_back(names.emplace(domain, name.data()).first->second);
  }
  return hosts;
}

Measurement measure(const BasicCommunicator& world, const BenchCase& what) {
  Measurement result;
  result.count =
      detail::count_for_size(what.collective, what.size, {what.element.size}, world.size());
  result.size = {result.count * what.element.size};
  const RawCall shape{.collective = what.collective,
                      .element = what.element,
                      .count = result.count,
                      .root = what.root};
  const Options options{.algorithm = what.algorithm};
  try {
    result.chosen = world.explain(shape, options).algorithm;
  } catch (const InputError& error) {
    result.skipped = error.what();
    return result;
  }

  CheckedBuffers buffers{shape, world.rank(), world.size()};
  const RawCall& call = buffers.call();
  std::optional<Seconds> estimate;
  if (!what.warmup) estimate = warm_up(world, call, options);
  if (what.warmup > 0U) estimate = time_calls(world, call, options, *what.warmup);
  if (!what.iters && !estimate) estimate = time_calls(world, call, options, 1);
  result.iters = what.iters ? *what.iters : calls_in(time_for_case, *estimate, 3);
  result.seconds =
      (what.separate ? time_separately : time_calls)(world, call, options, result.iters);

  buffers.fill();
  world.run(call, options);
  result.wrong = total(world, buffers.count_wrong());
  return result;
}

BisectionMeasurement measure(const BasicCommunicator& world, const BisectionCase& what) {
  BisectionTally tally{
      {what.size.value * what.reps}, host_of_each_rank(world), what.buckets, what.keep_flows};
  RoundTimer timer{world, what};
  // The time of each flow without contention. Only its receiver's entry is used.
  std::map<std::pair<Rank, Rank>, Seconds> alone;
  for (std::size_t round = 0; round < what.rounds; ++round) {
    const auto flows = bisection::flows_of(what.pattern, world.size(), what.seed, round);
    std::array<Seconds, 2> own{};  // of this rank's incoming flow: with the others, and alone
    for (const bisection::Flow& flow : flows) {
      const auto [entry, is_new] = alone.try_emplace({flow.from, flow.to});
      // The first try also opens the connection.
      if (is_new) entry->second = std::min(timer.run({flow}), timer.run({flow}));
      if (flow.to == world.rank()) own[1] = entry->second;
    }
    own[0] = timer.run(flows);
    const auto times = from_all(world, own);
    std::vector<FlowSample> samples;
    for (const bisection::Flow& flow : flows) {
      samples.push_back({flow, times[flow.to][0], times[flow.to][1]});
    }
    tally.add_round(samples);
  }
  return {tally.summary(), tally.take_flows(), total(world, timer.wrong)};
}

bool bind_to_cores(const BasicCommunicator& world) {
  struct Affinity {
    std::uint64_t machine = 0;
    cpu_set_t allowed{};
  };
  // Emulated hosts and containers share their machine's cores, whatever they are called.
  std::string boot_id;
  std::ifstream{"/proc/sys/kernel/random/boot_id"} >> boot_id;
  Affinity own{detail::stable_hash(boot_id)};
  sched_getaffinity(0, sizeof own.allowed, &own.allowed);

  int before = 0;
  int sharing = 0;
  const std::vector<Affinity> all = from_all(world, own);
  for (Rank rank = 0; rank < world.size(); ++rank) {
    if (all[rank].machine != own.machine || !CPU_EQUAL(&all[rank].allowed, &own.allowed)) continue;
    ++sharing;
    if (rank < world.rank()) ++before;
  }
  bool bound = false;
  for (int core = 0; sharing <= CPU_COUNT(&own.allowed) && core < CPU_SETSIZE; ++core) {
    if (!CPU_ISSET(core, &own.allowed) || before-- != 0) continue;
    cpu_set_t one{};
    CPU_SET(core, &one);
    bound = sched_setaffinity(0, sizeof one, &one) == 0;
  }
  return total(world, bound ? 0 : 1) == 0;
}

}  // namespace tutti::scenarios

#include "algorithms/collectives/forest/load.hpp"

#include <numeric>

#include "algorithms/collectives/forest/timetable.hpp"

namespace tutti::forest {
namespace {

// What one link or processor carries.
struct ResourceLoad {
  double total() const { return before.empty() ? 0 : before.back(); }

  std::vector<double> before;  // entry i: the load of all crossings whose lag is less than i
  int streams = 0;
};

std::vector<ResourceLoad> resource_loads(const Timetable& timetable, Collective collective) {
  const Overlay& overlay = *timetable.overlay;
  const double blocks = has_blocks(collective) ? overlay.ranks() : 1;
  std::vector<ResourceLoad> loads(overlay.levels.size());
  for (const Stream& stream : timetable.streams) {
    std::vector<Use> uses;
    overlay.add_uses(stream.arc,
                     stream.kind == Stream::Kind::down ? Receipt::stores : Receipt::combines, uses);
    for (const auto [resource, seconds_per_byte] : uses) {
      ResourceLoad& load = loads[resource];
      load.before.resize(timetable.depth + 2);
      ++load.streams;
      for (const Crossing& crossing : stream.crossings) {
        const Share& share = timetable.shares[crossing.tree];
        load.before[crossing.lag + 1] += seconds_per_byte *
                                         static_cast<double>(share.last - share.first) /
                                         static_cast<double>(share.of) / blocks;
      }
    }
  }
  for (ResourceLoad& load : loads)
    std::partial_sum(load.before.begin(), load.before.end(), load.before.begin());
  return loads;
}

double contended_load(const Timetable& timetable, const std::vector<ResourceLoad>& loads) {
  double contended = 0;
  for (const Stream& stream : timetable.streams) {
    if (stream.has_queues) continue;
    double most = 0;
    for (const Use& use : timetable.overlay->arcs[stream.arc].uses) {
      const ResourceLoad& load = loads[use.resource];
      if (load.streams < 2) continue;
      contended = std::max(contended, std::min(most, load.total()));
      most = std::max(most, load.total());
    }
  }
  return contended;
}

// A step carries the crossings whose lag lies in the `segments` steps that end with it.
double load_in_steps(const std::vector<ResourceLoad>& loads, std::size_t depth,
                     std::size_t segments) {
  std::vector<double> steps(depth + segments);
  for (const ResourceLoad& load : loads) {
    for (std::size_t step = 0; !load.before.empty() && step < steps.size(); ++step) {
      const double done = step < segments ? 0 : load.before[step + 1 - segments];
      steps[step] = std::max(steps[step], load.before[std::min(step, depth) + 1] - done);
    }
  }
  return std::accumulate(steps.begin(), steps.end(), 0.0) / static_cast<double>(segments);
}

}  // namespace

Load load_of(const Timetable& timetable, Collective collective) {
  const Overlay& overlay = *timetable.overlay;
  const std::vector<ResourceLoad> loads = resource_loads(timetable, collective);
  Load load;
  for (std::size_t resource = 0; resource < loads.size(); ++resource) {
    double& busiest = load.busiest[overlay.levels[resource]];
    busiest = std::max(busiest, loads[resource].total());
  }
  load.contended = contended_load(timetable, loads);
  for (std::size_t segments = 1; segments == 1 || segments / 2 <= timetable.depth; segments *= 2)
    load.in_steps.push_back(load_in_steps(loads, timetable.depth, segments));
  for (const Stream& stream : timetable.streams) {
    const Arc& arc = overlay.arcs[stream.arc];
    load.latency += (1 / static_cast<double>(timetable.streams.size())) * arc.latency;
    load.through_memory = load.through_memory && arc.through_memory;
  }
  for (const std::vector<std::uint32_t>& own : timetable.streams_of) {
    std::size_t crossings = 0;
    for (const std::uint32_t stream : own) crossings += timetable.streams[stream].crossings.size();
    load.streams = std::max(load.streams, own.size());
    load.crossings = std::max(load.crossings, crossings);
  }
  return load;
}

}  // namespace tutti::forest

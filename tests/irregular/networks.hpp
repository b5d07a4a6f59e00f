// Direct networks for tests, with cables of 1 GB/s.
#pragma once

#include <algorithm>
#include <tutti/predict.hpp>

#include "algorithms/base/random.hpp"
#include "tests/sim/model/clusters.hpp"

namespace tutti::test {

/// Hosts `h0`, `h1`, ... cabled as a torus. With a seed, they are numbered at random.
inline std::string torus_graph(const std::vector<int>& sides, std::uint64_t seed = 0) {
  int hosts = 1;
  for (const int side : sides) hosts *= side;
  std::vector<int> names = detail::shuffled<int>(hosts, seed);
  if (seed == 0) std::ranges::sort(names);
  std::string links;
  for (int stride = 1; const int side : sides) {
    for (int host = 0; host < hosts; ++host) {
      const int place = host / stride % side;
      if (side == 2 && place == 1) continue;
      links += fmt::format("[h{}, h{}],", names[host],
                           names[host + ((((place + 1) % side) - place) * stride)]);
    }
    stride *= side;
  }
  return fmt::format(
      "{{kind: graph, hosts: 'h[0-{}]', links: [{}], bandwidth: 1GB/s, host: ideal}}", hosts - 1,
      links);
}

/// A ring of hosts with further cables at random, and rates from 1 to 4 GB/s.
inline std::string random_graph(int hosts, unsigned seed) {
  std::mt19937 random{seed};
  std::string links;
  for (int i = 0; i < hosts + (hosts / 2); ++i) {
    const auto step = i < hosts ? 1 : 1 + (random() % (hosts - 1));
    links += fmt::format("[h{}, h{}, {}GB/s],", i % hosts, (i + step) % hosts, 1 + (random() % 4));
  }
  return fmt::format("{{kind: graph, hosts: 'h[0-{}]', links: [{}], host: ideal}}", hosts - 1,
                     links);
}

struct Timed {
  double seconds;
  std::string chosen;
};

inline constexpr double long_vector = 64 << 20;

inline Timed timed(const Cluster& cluster, Collective collective, const std::string& algorithm) {
  const CollectiveStudy study{collective, {algorithm}, {{static_cast<std::uint64_t>(long_vector)}}};
  const SizeResult result = predict(PlacedJob{cluster}, study, {.tuning = TuningFile{}}).front();
  const AlgorithmResult& only = result.algorithms.front();
  return {only.prediction.value_or(Prediction{}).seconds.value, only.chosen};
}

}  // namespace tutti::test

// bench-selection SEED CLUSTERS FOLDER [FABRIC...]: untuned `auto` over the best algorithm of the
// catalogue, in simulation, and the time that choosing takes. Each FABRIC is a cluster to add.
// bench-selection SEED large RANKS: the same on one intact and one damaged job of that many ranks.
// bench-selection first COLLECTIVE SIZE CLUSTER: the CPU seconds of the first choice, with
// planning.
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <ctime>
#include <map>
#include <tutti/predict.hpp>
#include <tutti/registry.hpp>

#include "algorithms/base/text.hpp"
#include "algorithms/selection/selector.hpp"
#include "benchmarks/selection/clusters.hpp"
#include "sim/model/network.hpp"

namespace tutti::benchmarks {
namespace {

using enum Collective;
constexpr std::array collectives{allreduce, reduce,  broadcast, allgather, reduce_scatter,
                                 gather,    scatter, alltoall,  barrier};

// Larger jobs get fewer sizes and collectives, since every algorithm is simulated.
constexpr Rank max_small_job = 256;

struct Loss {
  double ratio;
  std::string what;
};

double seconds_of(const AlgorithmResult& result) {
  return result.prediction ? result.prediction->seconds.value : HUGE_VAL;
}

SizeResult predicted(const PlacedJob& job, Collective collective, Bytes size,
                     std::vector<std::string> algorithms) {
  return predict(job, {collective, std::move(algorithms), {size}}, {.tuning = TuningFile{}})
      .front();
}

Loss loss_against_best(const AlgorithmResult& own, std::span<const AlgorithmResult> rivals) {
  const AlgorithmResult& best = *std::ranges::min_element(rivals, {}, seconds_of);
  return {seconds_of(own) / seconds_of(best), fmt::format("{} against {}", own.chosen, best.name)};
}

// Simulating every algorithm would take hours. So near the lower bound, that stands in for the
// rivals, and otherwise those are left out whose estimate is over twice the time of `auto`.
Loss loss_in_large_job(const PlacedJob& job, const Group& group, Collective collective,
                       Bytes size) {
  constexpr double near = 1.03;
  const SizeResult alone = predicted(job, collective, size, {"auto"});
  const AlgorithmResult& own = alone.algorithms.front();
  if (const double ratio = seconds_of(own) / alone.lower_bound.value; ratio <= near)
    return {ratio, own.chosen + " against the bound"};
  const Shape shape{collective, &group, alone.size.value / 4, {4}};
  std::vector<AlgorithmResult> rivals{own};
  for (const Algorithm* algorithm : algorithms_for(collective)) {
    const Choice choice{*algorithm};
    if (algorithm->name == own.chosen || !choice.refusal(shape).empty()) continue;
    // The estimates of `forest` are too high for short vectors, so it always runs.
    const auto estimate = algorithm->name == "forest"
                              ? std::nullopt
                              : selection::estimate_of(choice, selection::Teams::of(group), shape);
    if (estimate && estimate->time.value > 2 * seconds_of(own)) continue;
    rivals.push_back(predicted(job, collective, size, {algorithm->name}).algorithms.front());
  }
  return loss_against_best(own, rivals);
}

std::vector<Loss> losses_of(const PlacedJob& job, Collective collective, const std::string& name) {
  std::vector<Loss> losses;
  const auto add = [&](Bytes size, const Loss& loss) {
    losses.push_back({loss.ratio, fmt::format("{}, {} of {}: {}", name, name_of(collective),
                                              to_string(size), loss.what)});
  };
  if (job.ranks() > max_small_job) {
    if (collective != allreduce && collective != broadcast && collective != allgather) return {};
    const Group group = job.placement().group();
    for (const Bytes size : {Bytes{256 << 10}, Bytes{256 << 20}})
      add(size, loss_in_large_job(job, group, collective, size));
    return losses;
  }
  CollectiveStudy study{collective, {"auto", "all"}, size_range({512}, {128 << 20}, 8)};
  if (collective == barrier) study.sizes = {{0}};
  for (const SizeResult& at : predict(job, study, {.tuning = TuningFile{}}))
    add(at.size, loss_against_best(at.algorithms.front(), std::span{at.algorithms}.subspan(1)));
  return losses;
}

void print_distribution(std::string_view name, std::vector<Loss> losses) {
  std::ranges::sort(losses, {}, &Loss::ratio);
  double logarithms = 0;
  for (const Loss& loss : losses) logarithms += std::log(loss.ratio);
  fmt::print("| {} | {} | {:.2f} |", name, losses.size(),
             std::exp(logarithms / static_cast<double>(losses.size())));
  for (const std::size_t percent : {0, 90, 100})
    fmt::print(" {:.2f} |", losses[(losses.size() - 1) * percent / 100].ratio);
  fmt::print("\n");
}

void print_losses(const std::vector<Drawn>& clusters) {
  std::map<Collective, std::vector<Loss>> by_collective;
  std::vector<Loss> all;
  constexpr double notable_loss = 1.15;
  for (const Drawn& drawn : clusters) {
    const PlacedJob job{Cluster{drawn.description, drawn.overrides}, drawn.job};
    const std::string name = std::filesystem::path{drawn.description}.is_absolute()
                                 ? std::filesystem::path{drawn.description}.filename().string()
                                 : drawn.description;
    double worst = 0;
    for (const Collective collective : collectives) {
      for (const Loss& loss : losses_of(job, collective, name)) {
        by_collective[collective].push_back(loss);
        all.push_back(loss);
        worst = std::max(worst, loss.ratio);
        if (loss.ratio > notable_loss || job.ranks() > max_small_job)
          fmt::print(stderr, "- {:.2f}: {}\n", loss.ratio, loss.what);
      }
    }
    fmt::print(stderr, "{} {}, {} ranks, {} a host, {}: at worst {:.2f}\n", name,
               detail::joined(drawn.overrides), job.ranks(), drawn.job.ranks_per_host,
               drawn.job.placement, worst);
  }
  fmt::print(
      "\n| Collective | Cases | Geometric mean | Least | 90% | Worst |\n"
      "|---|--:|--:|--:|--:|--:|\n");
  for (const auto& [collective, losses] : by_collective)
    print_distribution(name_of(collective), losses);
  print_distribution("All", all);
}

void print_first_choice(Collective collective, Bytes size, const std::string& description) {
  const PlacedJob job{Cluster{description}};
  const std::clock_t start = std::clock();
  const Group group = job.placement().group();
  select_algorithm({collective, &group, size.value / 4, {4}});
  fmt::print("{:.6f}\n", static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
}

void print_time_to_choose(const std::string& description, Rank ranks_per_host) {
  const PlacedJob job{Cluster{description}, {.ranks_per_host = ranks_per_host}};
  const Group group = job.placement().group();
  const auto microseconds = [&](Collective collective, std::size_t count) {
    const auto start = std::chrono::steady_clock::now();
    select_algorithm({collective, &group, count, {4}});
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
        .count();
  };
  const double first = microseconds(allreduce, 1 << 18);
  std::vector<double> times;
  for (const Collective collective : collectives) {
    microseconds(collective, 1 << 18);
    // Neighbouring sizes cost the same, so the least of three leaves out interruptions.
    for (std::size_t block = 1; block < (1U << 21U); block *= 2) {
      times.push_back(std::min({microseconds(collective, 1024 * (block + 1)),
                                microseconds(collective, 1024 * (block + 2)),
                                microseconds(collective, 1024 * (block + 3))}));
    }
  }
  std::ranges::sort(times);
  fmt::print("| `{}` | {:.1f} | {:.0f} | {:.0f} |\n", description, first / 1000,
             times[times.size() / 2], times.back());
}

}  // namespace
}  // namespace tutti::benchmarks

int main(int count, char** words) {
  using namespace tutti::benchmarks;
  const std::vector<std::string> arguments(words + 1, words + count);
  std::vector<Drawn> clusters;
  if (arguments.at(0) == "first") {
    print_first_choice(tutti::parse_collective(arguments.at(1)),
                       tutti::parse_bytes(arguments.at(2)), arguments.at(3));
    return 0;
  }
  if (arguments.at(1) == "large") {
    for (const bool damaged : {false, true}) {
      clusters.push_back(
          draw_large_cluster(std::stoull(arguments.at(0)), std::stoi(arguments.at(2)), damaged));
    }
    print_losses(clusters);
    return 0;
  }
  for (int i = 0; i < std::stoi(arguments.at(1)); ++i)
    clusters.push_back(draw_cluster(std::stoull(arguments.at(0)), i, arguments.at(2)));
  for (const std::string& fabric : std::span{arguments}.subspan(3))
    clusters.push_back({fabric, {}, {.ranks = 61, .ranks_per_host = 2}});
  if (!clusters.empty()) print_losses(clusters);

  fmt::print(
      "\n| 1,024 ranks on | First allreduce, ms | New shape, median µs | Worst "
      "|\n|---|--:|--:|--:|\n");
  print_time_to_choose("rails:hosts=128,bandwidth=400Gbps,host=dgx-h100", 8);
  print_time_to_choose("fat-tree:down=8x8x4,up=1x4x8,bandwidth=100Gbps", 4);
  print_time_to_choose("torus:dims=16x8x8,bandwidth=100Gbps", 1);
}

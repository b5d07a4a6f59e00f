#include "scenarios/spec/measurements.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <tuple>
#include <utility>

#include "algorithms/base/files.hpp"
#include "algorithms/base/text.hpp"
#include "scenarios/spec/logs/readers.hpp"
#include "sim/model/nccl.hpp"

namespace tutti::scenarios {
namespace {

// A job's output may hold the tables of several programs.
bool read_logs(const topology::Source& source, const LogFacts& facts, Measurements& into) {
  const auto nccl_tests = nccl_tests_reader(facts, into);
  const auto osu = osu_reader(facts, into);
  const auto imb = imb_reader(facts, into);
  const std::array readers{nccl_tests.get(), osu.get(), imb.get()};
  read_tables(source, readers);
  return std::ranges::any_of(readers, &TableReader::found);
}

// A log may not say all that tells its runs apart, such as the rank count of a run of OSU.
void note_disagreement(Measurements& measurements) {
  constexpr double max_ratio = 1.25;
  using Case = std::tuple<CaseKey, Rank, std::optional<std::string>, std::optional<std::string>>;
  std::map<Case, std::pair<Seconds, Seconds>> ranges;
  double worst = 1;
  for (const Measured& each : measurements.cases) {
    auto& [least, most] =
        ranges
            .try_emplace({each.key, each.ranks_per_host, each.placement, each.variant},
                         each.seconds, each.seconds)
            .first->second;
    least = std::min(least, each.seconds);
    most = std::max(most, each.seconds);
    worst = std::max(worst, most / least);
  }
  if (worst <= max_ratio) return;
  measurements.notes.push_back(
      fmt::format("Repeated measurements of one case differ by up to {:.2f}×, and their median is "
                  "used. If they come from different jobs, run tutti once for each job.",
                  worst));
}

Study study_for(const std::vector<const CaseKey*>& keys, const Cluster& cluster,
                const JobOptions& job) {
  const CaseKey& first = *keys.front();
  std::vector<std::string> algorithms;
  std::vector<Bytes> sizes;
  for (const CaseKey* key : keys) {
    detail::add_once(algorithms, key->algorithm);
    detail::add_once(sizes, key->size);
  }
  if (first.collective)
    return study_of(
        CollectiveStudy{*first.collective, algorithms, sizes, first.type, first.op, first.root},
        cluster, job);
  return study_of(
      BisectionStudy{
          .patterns = {first.pattern}, .sizes = sizes, .rounds = first.rounds, .reps = first.reps},
      cluster, job);
}

void check_gpus(const std::vector<Measured>& measurements, const Cluster& cluster) {
  const auto is_nccl = [](const Measured& each) {
    return topology::NcclRequest::parse(each.key.algorithm).has_value();
  };
  if (cluster.gpus() == 0 && std::ranges::all_of(measurements, is_nccl)) {
    throw InputError(
        "--cluster: the measurements are of NCCL, but the hosts have no GPUs; set host.gpus, or a "
        "preset such as host=dgx-h100");
  }
}

void check_hosts(Rank ranks, Rank ranks_per_host, const Cluster& cluster) {
  const Rank hosts = (ranks + ranks_per_host - 1) / ranks_per_host;
  if (std::cmp_less_equal(hosts, cluster.hosts())) return;
  throw InputError(fmt::format("--cluster: the cluster has {}, but a measured job ran on {}",
                               detail::counted(cluster.hosts(), "host"), hosts));
}

}  // namespace

void read_measurements(std::string_view text, const std::string& name, const LogFacts& facts,
                       Measurements& into) {
  const topology::Source source{text, name};
  const std::size_t before = into.cases.size() + into.steps.size();
  if (detail::trim(text).empty()) source.fail(0, "the file is empty");
  if (!read_csv(source, facts, into) && !read_logs(source, facts, into) &&
      !read_json(source, facts, into)) {
    source.fail(0,
                "this is not the JSON of 'tutti bench', a log of nccl-tests, OSU or the Intel MPI "
                "Benchmarks, or CSV with the columns "
                "collective,algorithm,ranks,ranks_per_host,bytes,seconds, or with gpus, seconds "
                "and the keys of training");
  }
  if (!into.cases.empty() && !into.steps.empty())
    source.fail(0,
                "training steps and collectives cannot be mixed in one command; calibrate one "
                "after the other");
  if (into.cases.size() + into.steps.size() > before) return;
  source.fail(
      0,
      fmt::format(
          "the file holds no measurement of a collective, of bisection or of a training step{}{}",
          into.notes.empty() ? "" : ". ", detail::joined(into.notes, " ")));
}

void MeasuredOptions::declare(Flags& flags) {
  flags
      .single("--measured", "FILE",
              "the JSON of 'tutti bench', CSV, or a log of nccl-tests, OSU or IMB; repeatable",
              [this](const std::string& path) { paths.push_back(path); })
      .repeatable = true;
  flags.single("--collective", "NAME", "the collective, for measurements that do not name theirs",
               [this](const std::string& name) { facts.collective = parse_collective(name); });
  flags.text("--algorithm", "NAME",
             "the algorithm, for measurements that do not name theirs (default: nccl or auto)",
             facts.algorithm);
}

Measurements MeasuredOptions::read(const JobOptions& job) const {
  if (paths.empty() && (facts.collective || !facts.algorithm.empty()))
    throw InputError("--collective and --algorithm need --measured");
  LogFacts all = facts;
  all.ranks = job.job.ranks;
  all.has_placement = job.placements != JobOptions{}.placements;
  Measurements measurements;
  for (const std::string& path : paths)
    read_measurements(detail::read_text_file(path), path, all, measurements);
  note_disagreement(measurements);
  return measurements;
}

Scenario scenario_for(const std::vector<Measured>& measurements, const Cluster& cluster,
                      const JobOptions& job) {
  check_gpus(measurements, cluster);
  // Within a study, only the algorithm and the size vary.
  std::map<std::pair<CaseKey, Rank>, std::vector<const CaseKey*>> groups;
  for (const Measured& measured : measurements) {
    CaseKey group = measured.key;
    group.size = {};
    group.algorithm.clear();
    groups[{group, measured.ranks_per_host}].push_back(&measured.key);
  }
  Scenario scenario;
  for (const auto& [group, keys] : groups) {
    const auto& [key, ranks_per_host] = group;
    if (job.job.ranks > 0 && job.job.ranks != key.ranks) continue;
    JobOptions sized = job;
    sized.job.ranks = key.ranks;
    if (ranks_per_host > 0) {
      check_hosts(key.ranks, ranks_per_host, cluster);
      sized.job.ranks_per_host = ranks_per_host;
    }
    scenario.studies.push_back(study_for(keys, cluster, sized));
  }
  return scenario;
}

}  // namespace tutti::scenarios

#include <algorithm>
#include <map>
#include <tutti/bisection.hpp>

#include "scenarios/spec/checks.hpp"
#include "scenarios/studies/bisection_tally.hpp"
#include "scenarios/studies/cut.hpp"
#include "scenarios/studies/keys.hpp"
#include "scenarios/studies/runner.hpp"
#include "sim/model/congestion.hpp"
#include "sim/model/names.hpp"
#include "sim/predict/flow_times.hpp"

namespace tutti::scenarios {
namespace {

std::vector<std::string> hosts_of_ranks(const PlacedJob& job) {
  std::vector<std::string> hosts;
  for (Rank rank = 0; rank < job.ranks(); ++rank) hosts.push_back(job.host_of(rank));
  return hosts;
}

// Runs the rounds of one result.
class Rounds {
 public:
  Rounds(BisectionResult& result, const PlacedJob& job, const BisectionStudy& study,
         const StudyOptions& options)
      : result_(result),
        job_(job),
        study_(study),
        options_(options),
        count_(rounds_of(result.pattern, study)),
        volume_{result.size.value * study.reps},
        tally_(volume_, hosts_of_ranks(job), study.buckets, study.keep_flows),
        congestion_(job.cluster(), job.placement(), result.size) {}

  /// Returns false if the study was stopped.
  bool run() {
    const std::uint64_t limit = message_limit(options_, job_.ranks());
    if (result_.method == BisectionMethod::static_load) {
      count_loads();
    } else if (messages() > static_cast<double>(limit)) {
      result_.skip = too_many_messages(limit, messages());
    } else {
      simulate();
    }
    if (result_.skip) return true;
    if (added_ < count_) return false;
    result_.summary = tally_.summary();
    result_.flows = tally_.take_flows();
    keep_link_loads();
    return true;
  }

 private:
  std::vector<bisection::Flow> flows_of(std::size_t round) const {
    return bisection::flows_of(result_.pattern, job_.ranks(), job_.seed(), round);
  }

  double messages() const { return static_cast<double>(count_ * study_.reps * flows_of(0).size()); }

  void count_loads() {
    while (added_ < count_ && !options_.stopped()) {
      add_next_round({});
      const double share = static_cast<double>(added_) / static_cast<double>(count_);
      if (options_.on_progress) options_.on_progress({"bisection", added_, count_, share, "round"});
    }
  }

  // A piece is the rounds that one worker simulates. Starting a worker costs as much as a few
  // thousand messages.
  std::size_t rounds_per_piece() const {
    constexpr std::size_t messages_per_piece = 16'384;
    constexpr std::size_t min_pieces = 8;
    return std::clamp<std::size_t>(messages_per_piece / (job_.ranks() * study_.reps), 1,
                                   1 + (count_ / min_pieces));
  }

  std::size_t start_of(std::size_t piece) const {
    return std::min(piece * rounds_per_piece(), count_);
  }

  std::vector<std::string> keys_of_pieces() const {
    WorkKeys maker{"rounds", options_};
    std::vector<std::string> keys;
    for (std::size_t piece = 0; start_of(piece) < count_; ++piece) {
      keys.push_back(maker.key(maker.digest_of(job_), job_.seed(), result_.pattern, result_.size,
                               study_.reps, start_of(piece), start_of(piece + 1)));
    }
    return keys;
  }

  // In a worker.
  std::vector<sim::FlowTimes> simulate_piece(std::size_t piece,
                                             const topology::Placement& on_time) const {
    std::vector<sim::FlowTimes> rounds;
    for (std::size_t round = start_of(piece); round < start_of(piece + 1); ++round) {
      rounds.push_back(sim::predict_flows(
          job_.cluster(), on_time, {flows_of(round), result_.size, study_.reps},
          {.exact = options_.exact, .reports_progress = rounds_per_piece() == 1}));
    }
    return rounds;
  }

  // Adding rounds in their order gives the same bits with any number of workers.
  void add_piece(std::size_t piece, std::vector<sim::FlowTimes> rounds) {
    early_pieces_.emplace(start_of(piece), std::move(rounds));
    while (const auto next = early_pieces_.extract(added_)) {
      for (const auto& [accuracy, flows] : next.mapped()) {
        result_.exact = result_.exact && accuracy.exact;
        result_.error_estimate = std::max(result_.error_estimate, accuracy.error_estimate);
        result_.simulated_messages += accuracy.simulated_messages;
        add_next_round(flows);
      }
    }
  }

  void simulate() {
    topology::Placement on_time = job_.placement();
    on_time.stragglers.clear();
    const std::vector<std::string> keys = keys_of_pieces();
    run_simulations(
        "bisection", std::vector<double>(keys.size(), 1), options_,
        [&](std::size_t piece) { return simulate_piece(piece, on_time); },
        [&](std::size_t piece, std::vector<sim::FlowTimes> rounds) {
          add_piece(piece, std::move(rounds));
        },
        [&](std::size_t, const detail::WorkerDied& death) { result_.skip = skip_for(death); },
        keys);
  }

  void add_next_round(const std::vector<sim::FlowTime>& simulated) {
    const std::vector<bisection::Flow> flows = flows_of(added_);
    const std::vector<topology::FlowRate> rates = congestion_.add_round(flows);
    std::vector<FlowSample> samples;
    for (std::size_t i = 0; i < flows.size(); ++i) {
      samples.push_back(
          simulated.empty()
              ? FlowSample{flows[i], volume_ / rates[i].together, volume_ / rates[i].alone}
              : FlowSample{flows[i], simulated[i].together, simulated[i].alone});
    }
    tally_.add_round(samples);
    ++added_;
  }

  void keep_link_loads() {
    constexpr std::size_t hottest_kept = 5;
    const std::size_t links = topology::link_count(job_.cluster());
    if (options_.link_loads) result_.link_loads.resize(links);
    for (const topology::LinkLoad& hot :
         congestion_.hottest(options_.link_loads ? links : hottest_kept)) {
      if (options_.link_loads) result_.link_loads[hot.link] = static_cast<float>(hot.load);
      if (result_.hottest_links.size() == hottest_kept) continue;
      result_.hottest_links.push_back(
          {topology::link_name(job_.cluster(), hot.link), hot.load, hot.mean_flows, hot.max_flows});
    }
  }

  BisectionResult& result_;
  const PlacedJob& job_;
  const BisectionStudy& study_;
  const StudyOptions& options_;
  std::size_t count_;
  Bytes volume_;
  BisectionTally tally_;
  topology::Congestion congestion_;
  std::size_t added_ = 0;
  std::map<std::size_t, std::vector<sim::FlowTimes>> early_pieces_;  // by their first round
};

}  // namespace
}  // namespace tutti::scenarios

namespace tutti {

std::vector<BisectionResult> predict_bisection(const PlacedJob& job, const BisectionStudy& study,
                                               const StudyOptions& options) {
  scenarios::check_bisection(study, {&job, 1});
  std::vector<BisectionResult> results;
  if (options.stopped()) return results;
  const std::vector<Bytes> sizes = scenarios::checked_sizes(study.sizes, /*allows_zero=*/false);
  std::size_t stages_left = 1 + (study.patterns.size() * study.methods.size() * sizes.size());
  scenarios::Stages stages{options};
  scenarios::WorkKeys keys{"cut", options};
  const std::optional<topology::Cut> cut =
      scenarios::find_cut([&] { return topology::balanced_cut(job.cluster(), job.placement()); },
                          stages.next_of(stages_left--), {keys.digest_of(job)});
  if (!cut) return results;
  for (const TrafficPattern pattern : study.patterns) {
    for (const BisectionMethod method : study.methods) {
      for (const Bytes size : sizes) {
        BisectionResult result{{}, pattern, method, size, {cut->bandwidth, cut->exact, cut->full}};
        if (scenarios::Rounds{result, job, study, stages.next_of(stages_left--)}.run())
          results.push_back(std::move(result));
      }
    }
  }
  return results;
}

}  // namespace tutti

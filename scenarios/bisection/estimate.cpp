#include "scenarios/bisection/estimate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "scenarios/output/words.hpp"
#include "sim/predict.hpp"
#include "sim/topology/describe.hpp"

namespace tutti::scenarios {
namespace {

constexpr std::size_t hottest_in_row = 5;

std::vector<std::string> hosts_of_ranks(const Setting& setting) {
  std::vector<std::string> hosts;
  for (const topology::Seat& seat : setting.placement.seats) {
    hosts.push_back(setting.cluster.topology().names[seat.host]);
  }
  return hosts;
}

// A stride has nothing random, so all its rounds would be the same.
std::size_t rounds_of(bisection::Pattern pattern, const BisectionOptions& options) {
  return pattern.kind == bisection::Pattern::Kind::stride ? 1 : options.rounds;
}

// Runs the rounds of one estimate.
class Rounds {
 public:
  Rounds(BisectionEstimate& estimate, const BisectionOptions& options)
      : estimate_(estimate),
        setting_(*estimate.setting),
        options_(options),
        count_(rounds_of(estimate.pattern, options)),
        volume_{estimate.size.value * options.reps},
        tally_(volume_, hosts_of_ranks(setting_), options.buckets),
        congestion_(setting_.cluster, setting_.placement) {}

  /// False if it was interrupted.
  bool run(const Runner& runner) {
    if (estimate_.method == Method::simulate) {
      estimate_.skipped = reason_to_skip(runner.max_messages);
      if (!estimate_.skipped.empty()) return true;
      simulate(runner);
    } else {
      while (added_ < count_ && !runner.stopped()) add_next_round({});
    }
    if (added_ < count_) return false;
    estimate_.summary = tally_.summary();
    estimate_.links = congestion_.hottest(topology::link_count(setting_.cluster));
    return true;
  }

 private:
  std::vector<bisection::Flow> flows_of(std::size_t round) const {
    return bisection::flows_of(estimate_.pattern, setting_.placement.ranks(), setting_.seed, round);
  }

  // Whenever a message ends, the rates of all flows that it met are worked out again. So in a
  // crowded round a message costs as much as many of a collective's.
  std::string reason_to_skip(std::uint64_t max_messages) const {
    constexpr double uncrowded = 128;
    const auto flows = static_cast<double>(flows_of(0).size());
    const double cost = std::ceil(static_cast<double>(count_ * options_.reps) * flows *
                                  std::max(1.0, flows / uncrowded));
    if (cost <= static_cast<double>(max_messages)) return "";
    return fmt::format(
        "simulating {} of {} at once costs more than the limit of {} messages; --method static "
        "needs no simulation, and --max-messages {:.0f} lifts the limit",
        counted(count_, "round"), counted(flows_of(0).size(), "flow"), to_text(max_messages), cost);
  }

  void simulate(const Runner& runner) {
    topology::Placement on_time = setting_.placement;
    on_time.stragglers.clear();
    const auto work = [&](std::size_t round) {
      return pack(sim::predict_round(setting_.cluster, on_time, flows_of(round), estimate_.size,
                                     options_.reps));
    };
    // Adding rounds in their order gives the same bits with any number of workers.
    std::map<std::size_t, std::string> early;
    const auto keep = [&](std::size_t round, std::string times) {
      early.emplace(round, std::move(times));
      while (const auto next = early.extract(added_)) {
        std::string_view bytes = next.mapped();
        add_next_round(unpack<sim::FlowTime>(bytes));
      }
    };
    runner.run("bisection", std::vector<double>(count_, 1), work, keep);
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
    if (options_.print_pairs) {
      std::ranges::move(pair_rows(added_, volume_, samples), std::back_inserter(estimate_.pairs));
    }
    ++added_;
  }

  BisectionEstimate& estimate_;
  const Setting& setting_;
  const BisectionOptions& options_;
  std::size_t count_;
  Bytes volume_;
  BisectionTally tally_;
  topology::Congestion congestion_;
  std::size_t added_ = 0;
};

Row row_of(const BisectionEstimate& estimate) {
  Row row{{"pattern", to_string(estimate.pattern)}, {"method", name_of(estimate.method)}};
  append(row, fields_of(*estimate.setting));
  append(row, {{"bytes", estimate.size},
               {"cut_bandwidth", estimate.cut.bandwidth},
               {"cut_exact", estimate.cut.exact}});
  if (!estimate.skipped.empty()) {
    row.push_back({"skipped", estimate.skipped});
    return row;
  }
  append(row, fields_of(estimate.summary));
  List hottest;
  for (std::size_t i = 0; i < std::min(hottest_in_row, estimate.links.size()); ++i) {
    const topology::HotLink& hot = estimate.links[i];
    hottest.emplace_back(Row{{"link", topology::link_name(estimate.setting->cluster, hot.link)},
                             {"load", hot.load},
                             {"mean_flows", hot.mean_flows},
                             {"most_flows", hot.most_flows}});
  }
  row.push_back({"hottest_links", hottest});
  if (!estimate.pairs.empty())
    row.push_back({"pairs", List(estimate.pairs.begin(), estimate.pairs.end())});
  return row;
}

}  // namespace

void check_bisection(const BisectionStudy& study, const std::vector<Setting>& settings) {
  constexpr std::uint64_t most_pairs = 1'000'000;
  constexpr Bytes largest_volume{std::uint64_t{1} << 60U};
  const BisectionOptions& options = study.options;
  const std::vector<Bytes> sizes = options.sizes.list();
  if (sizes.back().value > largest_volume.value / options.reps) {
    throw InputError(
        fmt::format("the size times the reps is above the limit of {}", to_string(largest_volume)));
  }
  std::uint64_t pairs = 0;
  for (const Setting& setting : settings) {
    for (const bisection::Pattern pattern : options.patterns) {
      const std::size_t flows =
          bisection::flows_of(pattern, setting.placement.ranks(), setting.seed, 0).size();
      pairs += flows * rounds_of(pattern, options) * sizes.size() * study.methods.size();
    }
  }
  if (options.print_pairs && pairs > most_pairs) {
    throw InputError(
        fmt::format("--print-pairs would list {}, and the limit is {}; ask for fewer rounds",
                    counted(pairs, "flow"), to_text(most_pairs)));
  }
}

std::vector<BisectionEstimate> estimate_bisection(const BisectionStudy& study,
                                                  const std::vector<Setting>& settings,
                                                  const Runner& runner) {
  check_bisection(study, settings);
  std::vector<BisectionEstimate> estimates;
  for (const Setting& setting : settings) {
    if (runner.stopped()) break;
    const topology::Cut cut = topology::balanced_cut(setting.cluster, setting.placement);
    for (const bisection::Pattern pattern : study.options.patterns) {
      for (const Method method : study.methods) {
        for (const Bytes size : study.options.sizes.list()) {
          BisectionEstimate estimate{&setting, pattern, method, size, cut};
          if (Rounds{estimate, study.options}.run(runner)) estimates.push_back(std::move(estimate));
        }
      }
    }
  }
  return estimates;
}

std::vector<Row> rows_of(const std::vector<BisectionEstimate>& estimates) {
  std::vector<Row> rows;
  for (const BisectionEstimate& estimate : estimates) rows.push_back(row_of(estimate));
  return rows;
}

}  // namespace tutti::scenarios

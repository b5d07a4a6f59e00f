#include "scenarios/bisection/summary.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <numeric>
#include <unordered_map>

namespace tutti::scenarios {
namespace {

double fraction_of(const FlowSample& sample) {
  return sample.together.value > 0 ? sample.alone / sample.together : 1;
}

// Flows of one round share links, so only the rounds are independent samples.
double relative_half_width(const std::vector<double>& means) {
  if (means.size() < 2) return 0;
  const auto count = static_cast<double>(means.size());
  const double mean = std::accumulate(means.begin(), means.end(), 0.0) / count;
  double squares = 0;
  for (const double sample : means) squares += (sample - mean) * (sample - mean);
  const double error = std::sqrt(squares / (count - 1) / count) / mean;
  constexpr double rounding_noise = 1e-9;
  return error > rounding_noise ? quantile(boost::math::students_t{count - 1}, 0.975) * error : 0;
}

}  // namespace

BisectionTally::BisectionTally(Bytes volume, std::vector<std::string> hosts, std::size_t buckets)
    : volume_(volume), hosts_(std::move(hosts)), histogram_(buckets), by_rank_(hosts_.size()) {}

void BisectionTally::add_round(const std::vector<FlowSample>& samples) {
  double seconds = 0;
  for (const FlowSample& sample : samples) {
    seconds += sample.together.value;
    seconds_alone_ += sample.alone.value;
    fractions_ += fraction_of(sample);
    by_rank_[sample.flow.to].seconds += sample.together.value;
    ++by_rank_[sample.flow.to].flows;
    // Exactly a half belongs to the bin that starts there, whatever the rounding.
    const double bin = (fraction_of(sample) * static_cast<double>(histogram_.size())) + 1e-6;
    ++histogram_[std::min(static_cast<std::size_t>(bin), histogram_.size() - 1)];
  }
  const auto flows = static_cast<double>(samples.size());
  together_ = {together_.seconds + seconds, together_.flows + flows};
  round_means_.push_back(seconds / flows);
}

Bandwidth BisectionTally::rate_of(Sum sum) const {
  return sum.flows == 0 ? Bandwidth{} : volume_ / Seconds{sum.seconds / sum.flows};
}

BisectionSummary BisectionTally::summary() const {
  BisectionSummary summary;
  summary.volume = volume_;
  summary.rounds = round_means_.size();
  summary.ebb = rate_of(together_);
  summary.confidence95 = relative_half_width(round_means_) * summary.ebb;
  summary.ebb_fraction = together_.seconds > 0 ? seconds_alone_ / together_.seconds : 1;
  summary.mean_fraction = fractions_ / together_.flows;
  summary.histogram = histogram_;

  std::unordered_map<std::string_view, std::size_t> index_of_host;
  std::vector<Sum> by_host;
  for (std::size_t rank = 0; rank < hosts_.size(); ++rank) {
    summary.by_rank.push_back(rate_of(by_rank_[rank]));
    const auto [entry, is_new] = index_of_host.emplace(hosts_[rank], by_host.size());
    if (is_new) {
      by_host.emplace_back();
      summary.by_host.push_back({hosts_[rank], {}});
    }
    Sum& sum = by_host[entry->second];
    sum = {sum.seconds + by_rank_[rank].seconds, sum.flows + by_rank_[rank].flows};
    summary.by_host[entry->second].ebb = rate_of(sum);
  }
  summary.ebb_per_host =
      static_cast<double>(hosts_.size()) / static_cast<double>(by_host.size()) * summary.ebb;
  return summary;
}

Row fields_of(const BisectionSummary& summary) {
  Row by_host;
  for (const auto& [name, ebb] : summary.by_host) by_host.push_back({name, ebb});
  return {{"rounds", summary.rounds},
          {"ebb", summary.ebb},
          {"ebb_per_host", summary.ebb_per_host},
          {"ebb_fraction", Fraction{summary.ebb_fraction}},
          {"mean_fraction", Fraction{summary.mean_fraction}},
          {"confidence95", summary.confidence95},
          {"histogram", List(summary.histogram.begin(), summary.histogram.end())},
          {"ebb_by_rank", List(summary.by_rank.begin(), summary.by_rank.end())},
          {"ebb_by_host", std::move(by_host)}};
}

std::vector<std::string> findings_of(const BisectionSummary& summary) {
  if (!std::isfinite(summary.ebb.value))
    return {"No flow leaves its host, and inside it takes no time."};
  std::string rate = to_string(summary.ebb) + " a rank";
  if (summary.confidence95.value > 0) {
    rate +=
        fmt::format(" (± {:.1f}% at 95% confidence)", 100 * (summary.confidence95 / summary.ebb));
  }
  std::vector<std::string> findings{
      fmt::format("Effective bisection bandwidth is {}: {} of what a flow gets alone.", rate,
                  to_text(Fraction{summary.ebb_fraction}))};
  if (summary.by_host.size() < summary.by_rank.size()) {
    findings.front() +=
        fmt::format(" With all its ranks, a host gets {}.", to_string(summary.ebb_per_host));
  }

  std::vector<BisectionSummary::Receiver> hosts = summary.by_host;
  std::erase_if(hosts, [](const auto& host) { return host.ebb.value == 0; });
  const auto [slowest, fastest] = std::ranges::minmax(hosts, {}, &BisectionSummary::Receiver::ebb);
  if (fastest.ebb / slowest.ebb > 1.02) {
    findings.push_back(fmt::format("By receiving host, flows range from {} ({}) to {} ({}).",
                                   to_string(slowest.ebb), slowest.name, to_string(fastest.ebb),
                                   fastest.name));
  }
  return findings;
}

Table histogram_table(const BisectionSummary& summary) {
  constexpr double longest_bar = 40;
  const std::vector<std::uint64_t>& bins = summary.histogram;
  const auto most = static_cast<double>(std::ranges::max(bins));
  const double step = 100.0 / static_cast<double>(bins.size());
  Table table{{"of alone", "flows"}};
  for (std::size_t i = 0; i < bins.size(); ++i) {
    std::string bar;
    const double length = std::ceil(longest_bar * static_cast<double>(bins[i]) / most);
    for (int drawn = 0; drawn < length; ++drawn) bar += "█";
    const double from = step * static_cast<double>(i);
    table.lines.push_back(
        {fmt::format("{:.3g}-{:.3g}%", from, from + step), to_text(bins[i]), bar});
  }
  return table;
}

std::string histogram_text(const BisectionSummary& summary) {
  return to_text(histogram_table(summary));
}

std::vector<Row> pair_rows(std::size_t round, Bytes volume,
                           const std::vector<FlowSample>& samples) {
  std::vector<Row> rows;
  for (const FlowSample& sample : samples) {
    rows.push_back({{"round", round},
                    {"from", sample.flow.from},
                    {"to", sample.flow.to},
                    {"seconds", sample.together},
                    {"bandwidth", volume / sample.together},
                    {"fraction", Fraction{fraction_of(sample)}}});
  }
  return rows;
}

}  // namespace tutti::scenarios

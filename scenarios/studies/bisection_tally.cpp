#include "scenarios/studies/bisection_tally.hpp"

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

BisectionTally::BisectionTally(Bytes volume, std::vector<std::string> hosts, std::size_t buckets,
                               bool keeps_flows)
    : volume_(volume),
      hosts_(std::move(hosts)),
      histogram_(buckets),
      by_rank_(hosts_.size()),
      keeps_flows_(keeps_flows) {}

void BisectionTally::add_round(const std::vector<FlowSample>& samples) {
  double seconds = 0;
  for (const FlowSample& sample : samples) {
    seconds += sample.together.value;
    seconds_alone_ += sample.alone.value;
    fractions_ += fraction_of(sample);
    by_rank_[sample.flow.to].seconds += sample.together.value;
    ++by_rank_[sample.flow.to].flows;
    // The 1e-6 puts a fraction on a boundary, such as 0.5, into the upper bin despite rounding.
    const double bin = (fraction_of(sample) * static_cast<double>(histogram_.size())) + 1e-6;
    ++histogram_[std::min(static_cast<std::size_t>(bin), histogram_.size() - 1)];
    if (!keeps_flows_) continue;
    flows_.push_back({round_means_.size(), sample.flow.from, sample.flow.to, sample.together,
                      volume_ / sample.together, fraction_of(sample)});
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

}  // namespace tutti::scenarios

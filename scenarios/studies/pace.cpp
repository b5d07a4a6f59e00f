#include "scenarios/studies/pace.hpp"

#include <algorithm>
#include <numeric>

namespace tutti::scenarios {

BatchPace::BatchPace(std::vector<double> weights)
    : weights_(std::move(weights)),
      whole_(std::accumulate(weights_.begin(), weights_.end(), 0.0)),
      pieces_left_(weights_.size()) {}

void BatchPace::finish(std::size_t piece) {
  finished_ += weights_[piece];
  --pieces_left_;
  starts_.erase(piece);
}

double BatchPace::share(Seconds time, std::span<const detail::WorkerProgress> running) {
  if (pieces_left_ == 0) return 1;
  const Seconds before = std::exchange(last_time_, time);
  double done = finished_;
  double waiting = whole_ - finished_;
  for (const auto& [piece, own_share] : running) {
    starts_.try_emplace(piece, before);
    done += own_share * weights_[piece];
    waiting -= weights_[piece];
  }
  if (done == 0 || time <= before) return share_;

  const Seconds per_weight = (1 / done) * time;
  const auto workers = static_cast<double>(running.size());
  Seconds left = std::max(waiting, 0.0) * per_weight;
  Seconds longest;
  for (const auto& [piece, own_share] : running) {
    constexpr double telling_share = 0.02;
    const Seconds age = time - starts_[piece];
    const Seconds own = own_share > telling_share
                            ? ((1 - own_share) / own_share) * age
                            : std::max(workers * weights_[piece] * per_weight, age);
    left += (1 / workers) * own;
    longest = std::max(longest, own);
  }
  // Something is left until the last piece has finished.
  left = std::max({left, longest, time - before});
  return share_ += (1 - share_) * ((time - before) / (time - before + left));
}

}  // namespace tutti::scenarios

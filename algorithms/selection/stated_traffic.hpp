// The messages that an algorithm's estimate stands for, so that the verifier can compare them with
// those that the algorithm sends.
#pragma once

#include <tutti/estimate.hpp>

namespace tutti::selection {

/// What an Estimator was asked to price.
struct PatternLog {
  struct Use {
    Pattern pattern;
    double bytes = 0;
    bool is_chain = false;
  };

  std::size_t counted = 0;  ///< the index of the use that Estimate::repeats counts
  std::vector<Use> uses{};
};

struct StatedFlow {
  Flow flow;
  double messages = 0;
  double bytes = 0;  ///< of all those messages
};

/// For a call with root 0 on a whole job. Returns nothing if the algorithm has no estimate for this
/// choice, is composed of other algorithms, or lists only a sample of its flows.
std::optional<std::vector<StatedFlow>> stated_traffic(const Choice& choice, const Shape& shape);

}  // namespace tutti::selection

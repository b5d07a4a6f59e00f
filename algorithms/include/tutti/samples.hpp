// Cases that the verifier cannot guess, and that an algorithm's author therefore lists.
#pragma once

#include <tutti/algorithm.hpp>

namespace tutti {

/// They are tried beside the verifier's own, unless the user lists others.
struct Samples {
  std::vector<std::string> settings{};  ///< as after the colon: `dims=2x3x4`
  std::vector<Rank> ranks{};
  std::vector<std::size_t> counts{};  ///< elements of the vector, or of one block
};

/// Gives `algorithm` back. Throws InputError if it cannot read one of the settings.
Algorithm with_samples(Samples samples, Algorithm algorithm);
Samples samples_of(const Algorithm& algorithm);

}  // namespace tutti

// Cases that the verifier cannot guess, and that an algorithm's author therefore lists.
#pragma once

#include <tutti/algorithm.hpp>

namespace tutti {

/// Returns `algorithm` with these samples. Throws InputError if one of the settings is invalid.
inline Algorithm with_samples(Samples samples, Algorithm algorithm) {
  for (const std::string& settings : samples.settings) const Choice valid{algorithm, settings};
  algorithm.samples = std::move(samples);
  return algorithm;
}

}  // namespace tutti

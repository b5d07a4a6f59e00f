#include <tutti/samples.hpp>

#include "algorithms/runtime/side_table.hpp"

namespace tutti {

Algorithm with_samples(Samples samples, Algorithm algorithm) {
  for (const std::string& settings : samples.settings) std::ignore = Choice{algorithm, settings};
  detail::SideTable<Samples>::add(algorithm, std::move(samples));
  return algorithm;
}

Samples samples_of(const Algorithm& algorithm) {
  return detail::SideTable<Samples>::find(algorithm);
}

}  // namespace tutti

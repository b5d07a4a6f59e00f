#include "scenarios/studies/cut.hpp"

#include <cereal/types/tuple.hpp>

#include "scenarios/studies/runner.hpp"

namespace tutti::scenarios {

std::optional<topology::Cut> find_cut(const std::function<topology::Cut()>& search,
                                      const StudyOptions& options,
                                      const std::vector<std::string>& key) {
  std::optional<topology::Cut> cut;
  run_simulations(
      "narrowest cut", {1}, options,
      [&](std::size_t) {
        const auto [bandwidth, exact, full] = search();
        return std::tuple{bandwidth, exact, full};
      },
      [&](std::size_t, const auto& fields) { cut = std::make_from_tuple<topology::Cut>(fields); },
      {}, key);
  return cut;
}

}  // namespace tutti::scenarios

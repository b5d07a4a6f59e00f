#include "scenarios/studies/cut.hpp"

#include "scenarios/studies/runner.hpp"

namespace tutti::scenarios {

std::optional<topology::Cut> find_cut(const std::function<topology::Cut()>& search,
                                      const StudyOptions& options) {
  std::optional<topology::Cut> cut;
  run_simulations(
      "narrowest cut", {1}, options, [&](std::size_t) { return pack(std::vector{search()}); },
      [&](std::size_t, std::string_view bytes) { cut = unpack<topology::Cut>(bytes).front(); });
  return cut;
}

}  // namespace tutti::scenarios

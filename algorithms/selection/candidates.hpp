// What the Selector chooses among: every algorithm that states a cost, with values for its
// parameters.
#pragma once

#include <tutti/estimate.hpp>

namespace tutti::selection {

/// For an algorithm that settles its own parameters: the choice with all of them written out.
using SpellOut = std::string (*)(const Shape&, const Choice&);
Algorithm with_estimate(EstimateFunction estimate, SpellOut spell_out, Algorithm algorithm);

/// How an algorithm has stated its cost, or else a guess from its traffic.
struct Pricing {
  /// Whether its phases are other algorithms, which it chooses itself.
  bool is_composed() const { return spell_out != nullptr; }

  EstimateFunction estimate = nullptr;
  SpellOut spell_out = nullptr;
};
Pricing pricing_of(const Algorithm& algorithm);

struct Candidate {
  struct Segmented {
    Bytes segment;
    Choice choice;
  };

  Choice choice;  ///< with the default segment
  Pricing pricing;
  std::vector<Segmented> by_segment{};  ///< longest first
};

/// Of equals, the one to take comes first. They last as long as the program.
const std::vector<Candidate>& candidates_for(Collective collective);

/// Values worth trying for a word or a number, besides its default.
std::vector<std::string> other_values(const Parameter& parameter);

}  // namespace tutti::selection

// The verifier runs all ranks and all cases in one process, where variables can carry what no
// message does. So some ranks run again, each in a fresh process and with the cases reversed.
#pragma once

#include "verify/single_rank.hpp"
#include "verify/symbolic/trace.hpp"

namespace tutti::verify {

/// What one rank did in a case, with all others beside it.
struct RankBehaviour {
  Case what{};
  Rank rank = 0;
  std::size_t operations = 0;  ///< of all ranks
  std::uint64_t digest = 0;
  std::vector<ReceivedWord> words{};
};

RankBehaviour behaviour_of(const Trace& trace, const Case& what, Rank rank);

/// The first behaviour whose rank does something else when it runs by itself. Call it in a process
/// that has never run the algorithm. `announce` is told of each case before it runs. Throws Error
/// if a process dies.
std::optional<RankBehaviour> find_hidden_state(const Choice& choice, std::uint64_t seed,
                                               const std::vector<RankBehaviour>& behaviours,
                                               const std::function<void(const Case&)>& announce);

}  // namespace tutti::verify

// The verifier runs all ranks and all cases in one process, where variables can carry what no
// message does. So some ranks run again, each in a fresh process and with the cases reversed.
#pragma once

#include "verify/solo.hpp"
#include "verify/symbolic/trace.hpp"

namespace tutti::verify {

/// What one rank did in a case, with all others beside it.
struct Conduct {
  Case what{};
  Rank rank = 0;
  std::size_t operations = 0;  ///< of all ranks
  std::uint64_t digest = 0;
  std::vector<ReceivedWord> words{};
};

Conduct conduct_of(const Trace& trace, const Case& what, Rank rank);

/// The first conduct whose rank does something else when it runs by itself. Call it in a process
/// that has never run the algorithm. `announce` is told of each case before it runs. Throws Error
/// if a process dies.
std::optional<Conduct> find_hidden_state(const Choice& choice, std::uint64_t seed,
                                         const std::vector<Conduct>& conducts,
                                         const std::function<void(const Case&)>& announce);

}  // namespace tutti::verify

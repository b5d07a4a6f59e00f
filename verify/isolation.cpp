#include "verify/isolation.hpp"

#include "algorithms/base/workers.hpp"

namespace tutti::verify {
namespace {

// Rank 0 and the root are the likeliest to write a shared variable, so they run in other processes
// than the ranks that might read it.
int process_of(const RankBehaviour& behaviour) {
  if (behaviour.rank == behaviour.what.root) return behaviour.rank == 0 ? 0 : 1;
  if (behaviour.rank == 0) return 0;
  return behaviour.rank == behaviour.what.ranks - 1 ? 2 : 3;
}
constexpr int processes = 4;

}  // namespace

RankBehaviour behaviour_of(const Trace& trace, const Case& what, Rank rank) {
  RankBehaviour behaviour{what, rank, trace.entries.size()};
  for (const Strand& strand : trace.strands) {
    if (strand.rank == rank) behaviour.digest += strand.digest;
  }
  for (const auto& [id, word] : trace.words) {
    if (trace.rank_of(id) == rank)
      behaviour.words.push_back({trace.entries[id].peer, trace.entries[id].lane, word});
  }
  return behaviour;
}

std::optional<RankBehaviour> find_hidden_state(const Choice& choice, std::uint64_t seed,
                                               const std::vector<RankBehaviour>& behaviours,
                                               const std::function<void(const Case&)>& announce) {
  const auto first_to_differ = [&](int process) {
    std::size_t first = behaviours.size();
    std::map<Rank, JobGroups> worlds;
    for (std::size_t i = behaviours.size(); i-- > 0;) {
      const auto& [what, rank, operations, digest, words] = behaviours[i];
      if (process_of(behaviours[i]) != process) continue;
      announce(what);
      const Group& world =
          worlds.try_emplace(what.ranks, what.ranks, seed).first->second.of(what.hosts);
      if (run_alone({&choice, &world, what, rank, operations, words}) != digest) first = i;
    }
    return first;
  };
  std::size_t first = behaviours.size();
  for (int process = 0; process < processes; ++process) {
    if (std::ranges::count(behaviours, process, process_of) == 0) continue;
    first = std::min(first, detail::run_in_worker([&] { return first_to_differ(process); }));
  }
  return first < behaviours.size() ? std::optional{behaviours[first]} : std::nullopt;
}

}  // namespace tutti::verify

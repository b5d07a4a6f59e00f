#include "verify/isolation.hpp"

#include "algorithms/base/workers.hpp"

namespace tutti::verify {
namespace {

// Rank 0 and the root are those that tell others things, so no process plays them and others too.
int process_of(const Conduct& conduct) {
  if (conduct.rank == conduct.what.root) return conduct.rank == 0 ? 0 : 1;
  if (conduct.rank == 0) return 0;
  return conduct.rank == conduct.what.ranks - 1 ? 2 : 3;
}
constexpr int processes = 4;

}  // namespace

Conduct conduct_of(const Trace& trace, const Case& what, Rank rank) {
  Conduct conduct{what, rank, trace.steps.size()};
  for (const Strand& strand : trace.strands) {
    if (strand.rank == rank) conduct.digest += strand.digest;
  }
  for (const auto& [id, word] : trace.words) {
    if (trace.rank_of(id) == rank)
      conduct.words.push_back({trace.steps[id].peer, trace.steps[id].lane, word});
  }
  return conduct;
}

std::optional<Conduct> find_hidden_state(const Choice& choice, std::uint64_t seed,
                                         const std::vector<Conduct>& conducts,
                                         const std::function<void(const Case&)>& announce) {
  const auto first_to_differ = [&](int process) {
    std::size_t first = conducts.size();
    std::map<Rank, Worlds> worlds;
    for (std::size_t i = conducts.size(); i-- > 0;) {
      const auto& [what, rank, operations, digest, words] = conducts[i];
      if (process_of(conducts[i]) != process) continue;
      announce(what);
      const Group& world =
          worlds.try_emplace(what.ranks, what.ranks, seed).first->second.of(what.hosts);
      if (run_alone({&choice, &world, what, rank, operations, words}) != digest) first = i;
    }
    return first;
  };
  std::size_t first = conducts.size();
  for (int process = 0; process < processes; ++process) {
    if (std::ranges::count(conducts, process, process_of) == 0) continue;
    const std::string found =
        detail::run_in_worker([&] { return std::to_string(first_to_differ(process)); });
    first = std::min<std::size_t>(first, std::stoull(found));
  }
  return first < conducts.size() ? std::optional{conducts[first]} : std::nullopt;
}

}  // namespace tutti::verify

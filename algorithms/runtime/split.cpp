#include <algorithm>
#include <tutti/communicator.hpp>

#include "algorithms/runtime/context.hpp"

namespace tutti {
namespace {

// Returns a context id that no other rank proposes, so threads may split different communicators at
// once. Id 0 is the world's.
std::uint32_t fresh_id(detail::Context& parent) {
  const auto ranks = static_cast<std::uint32_t>(parent.group().job().size());
  const std::uint32_t round = parent.session().splits++ % (UINT32_MAX / ranks);
  return 1 + (round * ranks) + static_cast<std::uint32_t>(parent.group().job_rank(parent.rank()));
}

}  // namespace

Communicator Communicator::split(int colour, int key) const {
  struct Proposal {
    int colour;
    int key;
    std::uint32_t id;
  };
  detail::Context& parent = *context();
  const std::vector<Proposal> proposals = allgather(Proposal{colour, key, fresh_id(parent)});
  std::vector<Rank> ranks;
  for (Rank other = 0; other < size(); ++other) {
    if (proposals[other].colour == colour) ranks.push_back(other);
  }
  std::ranges::stable_sort(ranks, {}, [&](Rank member) { return proposals[member].key; });
  const detail::Turn turn = parent.take_turn();
  return Communicator{parent.derive(ranks, proposals[ranks.front()].id)};
}

Communicator Communicator::shrink() const {
  const detail::Turn turn = context()->take_turn();
  return Communicator{context()->shrink()};
}

Communicator Communicator::split_by_host() const { return split(hierarchy().domain(0, rank())); }

Communicator Communicator::split_across_hosts() const {
  const int host = hierarchy().domain(0, rank());
  int earlier_on_host = 0;
  for (Rank other = 0; other < rank(); ++other) {
    if (hierarchy().domain(0, other) == host) ++earlier_on_host;
  }
  return split(earlier_on_host, host);
}

}  // namespace tutti

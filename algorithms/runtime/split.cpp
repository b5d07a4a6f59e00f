#include "algorithms/runtime/split.hpp"

#include <algorithm>
#include <tutti/communicator.hpp>

namespace tutti {
namespace {

// No other rank has this id to give, so threads may split different communicators at once.
// 0 is the world's.
std::uint32_t fresh_id(detail::Context& parent) {
  const auto ranks = static_cast<std::uint32_t>(parent.group().job().size());
  const std::uint32_t round = parent.session().splits++ % (UINT32_MAX / ranks);
  return 1 + (round * ranks) + static_cast<std::uint32_t>(parent.group().job_rank(parent.rank()));
}

}  // namespace

std::shared_ptr<detail::Context> detail::split(const BasicCommunicator& parent, int colour,
                                               int key) {
  struct Wish {
    int colour;
    int key;
    std::uint32_t id;
  };
  Context& context = *parent.context();
  const std::vector<Wish> wishes =
      Communicator{parent.context()}.allgather(Wish{colour, key, fresh_id(context)});
  std::vector<Rank> ranks;
  for (Rank rank = 0; rank < parent.size(); ++rank) {
    if (wishes[rank].colour == colour) ranks.push_back(rank);
  }
  std::ranges::stable_sort(ranks, {}, [&](Rank rank) { return wishes[rank].key; });
  const Turn turn = context.take_turn();
  return context.derive(ranks, wishes[ranks.front()].id);
}

Communicator Communicator::split(int colour, int key) const {
  return Communicator{detail::split(*this, colour, key)};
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

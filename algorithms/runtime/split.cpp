#include "algorithms/runtime/split.hpp"

#include <algorithm>
#include <tutti/communicator.hpp>

namespace tutti {

std::shared_ptr<detail::Context> detail::split(const BasicCommunicator& parent, int colour,
                                               int key) {
  struct Wish {
    int colour;
    int key;
    std::uint32_t unused_context;
  };
  Session& session = parent.context()->session();
  const std::vector<Wish> wishes =
      Communicator{parent.context()}.allgather(Wish{colour, key, session.unused_context});
  std::vector<Rank> ranks;
  std::uint32_t id = 0;
  for (Rank rank = 0; rank < parent.size(); ++rank) {
    if (wishes[rank].colour != colour) continue;
    ranks.push_back(rank);
    id = std::max(id, wishes[rank].unused_context);
  }
  std::ranges::stable_sort(ranks, {}, [&](Rank rank) { return wishes[rank].key; });
  session.unused_context = id + 1;
  return parent.context()->derive(ranks, id);
}

Communicator Communicator::split(int colour, int key) const {
  return Communicator{detail::split(*this, colour, key)};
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

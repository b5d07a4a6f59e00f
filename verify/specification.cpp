#include "verify/specification.hpp"

namespace tutti::verify {

using enum Collective;

Specification::Specification(Collective collective, const Case& what)
    : collective_(collective), case_(what) {
  if (!what.per_rank_counts) return;
  for (Rank rank = 0; rank < (collective == alltoall ? what.ranks : 1); ++rank) {
    std::vector<std::size_t>& received = offsets_.emplace_back(1);
    std::vector<std::size_t>& sent = input_offsets_.emplace_back(1);
    for (Rank other = 0; other < what.ranks; ++other) {
      received.push_back(received.back() + what.block(other, rank));
      sent.push_back(sent.back() + what.block(rank, other));
    }
  }
  if (collective != alltoall) input_offsets_ = offsets_;
}

Blocks Specification::blocks_of(const std::vector<std::vector<std::size_t>>& offsets,
                                Rank rank) const {
  if (!offsets.empty()) return Blocks::at(offsets[rank % offsets.size()].data(), case_.ranks);
  return {case_.count * (has_blocks(collective_) ? case_.ranks : 1), case_.ranks};
}

Arguments Specification::arguments(Rank rank) const {
  return {.blocks = blocks_of(offsets_, rank),
          .root = case_.root,
          .input_blocks = blocks_of(input_offsets_, rank)};
}

std::size_t Specification::whole_count() const {
  const bool differs_by_rank = collective_ == alltoall && case_.per_rank_counts;
  return differs_by_rank ? 0 : blocks_of(offsets_, 0).total();
}

Shape Specification::shape(const Group& world) const {
  return {.collective = collective_,
          .group = &world,
          .count = whole_count(),
          .element_size = {case_.element_size},
          .root = case_.root,
          .commutative = !case_.ordered,
          .equal_blocks = !case_.per_rank_counts};
}

Element Specification::element() const {
  return {.size = case_.element_size,
          .type = Type::custom,
          .op = reduces(collective_) ? Op::custom : Op::none,
          .commutative = !case_.ordered};
}

std::vector<Expected> Specification::result_of(Rank rank) const {
  const Blocks blocks = blocks_of(offsets_, rank);
  const std::size_t whole = blocks.total();
  const Rank root = case_.root;
  const Rank last = case_.ranks - 1;
  if ((collective_ == reduce || collective_ == gather) && rank != root) return {};
  switch (collective_) {
    case allreduce:
    case reduce: return {{whole, 0, last}};
    case scan: return {{whole, 0, rank}};
    case exscan: return {{whole, 0, std::max(rank - 1, 0)}};
    case reduce_scatter: return {{blocks.count(rank), 0, last, blocks.offset(rank)}};
    case broadcast: return {{whole, root, root}};
    case scatter: return {{blocks.count(rank), root, root, blocks.offset(rank)}};
    case barrier: return {};
    case allgather:
    case gather:
    case alltoall: break;
  }
  std::vector<Expected> result;
  for (Rank from = 0; from <= last; ++from) {
    const std::size_t first =
        collective_ == alltoall ? blocks_of(input_offsets_, from).offset(rank) : 0;
    result.push_back({blocks.count(from), from, from, first});
  }
  return result;
}

std::array<BufferLayout, 2> Specification::buffers(Rank rank) const {
  const Arguments own = arguments(rank);
  const detail::Extents extents = detail::extents_of(collective_, own, rank);
  if (case_.out_of_place) {
    return {{{.name = "data", .size = extents.output, .result_first = 0},
             {.name = "input",
              .size = extents.input,
              .contribution_size = extents.input,
              .read_only = true}}};
  }
  const bool at_root = rank == case_.root;
  const bool gives_a_block = collective_ == allgather || (collective_ == gather && at_root);
  const bool gets_a_block = collective_ == reduce_scatter || (collective_ == scatter && at_root);
  const bool only_sends = collective_ == reduce || collective_ == gather ? !at_root : at_root;
  const BufferLayout data{
      .name = "data",
      .size = extents.data,
      .contribution_first = gives_a_block ? own.blocks.offset(rank) : 0,
      .contribution_size = extents.input,
      .read_only = collective_ == allgather || (has_root(collective_) && only_sends),
      .result_first = gets_a_block ? own.blocks.offset(rank) : 0};
  return {data, {.name = "input"}};
}

Task Specification::task(Channel channel, const Choice& choice,
                         const std::function<Slice(const BufferLayout&)>& allocate) const {
  const auto [data, input] = buffers(channel.rank());
  Arguments own = arguments(channel.rank());
  own.choice = &choice;
  own.data = allocate(data);
  if (!case_.out_of_place) return detail::run_in_place(channel, own);
  own.input = allocate(input);
  return detail::run_out_of_place(channel, own);
}

}  // namespace tutti::verify

// The collectives that only move data.
#include <algorithm>
#include <cstring>

#include "real/preload/collectives.hpp"
#include "real/preload/datatype.hpp"

namespace tutti::preload {
namespace {

bool is_in_place(const Side& side) { return side.items == MPI_IN_PLACE; }

bool has_items(const Side& side) {
  return !is_in_place(side) && side.type != MPI_DATATYPE_NULL && side.count >= 0 &&
         (side.counts.empty() || std::ranges::min(side.counts) >= 0) &&
         Datatype::of(side.type).is_committed();
}

bool is_valid(const Side& side) { return is_in_place(side) || has_items(side); }

bool is_rank(Ranks ranks, int root) { return root >= 0 && root < ranks.size(); }

template <class... Sides>
bool uses_gpu(Ranks ranks, const Sides&... sides) {
  return ranks.may_have_gpus && any_rank_uses_gpu(ranks, {sides...});
}

Bytewise block_of(const Side& side) {
  return {side.items, static_cast<std::size_t>(side.count), Datatype::of(side.type)};
}

Bytewise whole_of(const Side& side, Ranks ranks) {
  if (!side.counts.empty())
    return {side.items, side.counts, side.displacements, Datatype::of(side.type)};
  return {side.items, static_cast<std::size_t>(side.count) * ranks.size(), Datatype::of(side.type)};
}

std::vector<std::size_t> sizes_in(const Side& side, const Bytewise& bytes) {
  return side.counts.empty() ? std::vector<std::size_t>{} : bytes.block_sizes();
}

// Allgather, alltoall, and a gather at its root. Nothing if the two sides differ in size.
Outcome collect(Ranks ranks, Collective collective, const Side& from, const Side& to, int root) {
  const Bytewise output = whole_of(to, ranks);
  const std::vector<std::size_t> counts = sizes_in(to, output);
  RawCall call{.collective = collective,
               .count = output.size(),
               .output = output.data(),
               .root = root,
               .counts = counts};
  if (is_in_place(from)) {
    output.load();
    ranks.run(call);
  } else {
    const bool to_all = collective == Collective::alltoall;
    Bytewise input = to_all ? whole_of(from, ranks) : block_of(from);
    const std::vector<std::size_t> input_counts = sizes_in(from, input);
    const auto own_size = [&](const Bytewise& bytes, const std::vector<std::size_t>& sizes) {
      return sizes.empty() ? bytes.size() / ranks.size() : sizes[ranks.rank()];
    };
    if ((to_all ? own_size(input, input_counts) : input.size()) != own_size(output, counts))
      return std::nullopt;
    input.keep_apart_from(output);
    input.load();
    call.input = input.data();
    call.input_counts = input_counts;
    ranks.run(call);
  }
  output.store();
  return MPI_SUCCESS;
}

// The fast path of allgather and alltoall: two buffers apart, with equal blocks of one plain type.
bool exchange_as_it_lies(Ranks ranks, Collective collective, const Side& from, const Side& to) {
  if (from.type != to.type || from.count != to.count || from.count <= 0 || is_in_place(from) ||
      is_in_place(to) || from.items == nullptr || to.items == nullptr ||
      to.type == MPI_DATATYPE_NULL)
    return false;
  const Datatype type = Datatype::of(to.type);
  const std::size_t size = static_cast<std::size_t>(to.count) * type.size() * ranks.size();
  if (!type.is_plain() || !type.is_committed() || may_overlap(from.items, to.items, size))
    return false;
  ranks.run({.collective = collective,
             .count = size,
             .input = from.items,
             .output = const_cast<void*>(to.items)});
  return true;
}

// Away from the root, only the rank's own block is described.
Outcome move_block(Ranks ranks, Collective collective, const Side& side, int root) {
  if (!is_rank(ranks, root) || !has_items(side) || uses_gpu(ranks, side)) return std::nullopt;
  const Bytewise block = block_of(side);
  if (collective == Collective::gather) block.load();
  ranks.run({.collective = collective,
             .count = block.size() * ranks.size(),
             .output = block.data(),
             .root = root});
  if (collective == Collective::scatter) block.store();
  return MPI_SUCCESS;
}

// As much of each block as the other has room for.
void copy_blocks(std::span<const std::byte> from, std::span<std::byte> to, std::size_t blocks) {
  const std::size_t length = std::min(from.size(), to.size()) / blocks;
  for (std::size_t i = 0; i < blocks; ++i)
    std::ranges::copy(from.subspan(i * (from.size() / blocks), length),
                      to.data() + (i * (to.size() / blocks)));
}

// Only the root sees that its two sides differ. The other ranks are under way with blocks like its
// own, so it must take part with those.
Outcome move_unequal_blocks(Ranks ranks, Collective collective, const Side& own, const Side& all) {
  const Bytewise block = block_of(own);
  const Bytewise whole = whole_of(all, ranks);
  const auto size = static_cast<std::size_t>(ranks.size());
  block.load();
  whole.load();
  std::vector<std::byte> moved((block.size() * size) + 1);
  const std::span<std::byte> blocks = std::span{moved}.first(block.size() * size);
  const std::span<std::byte> own_place = blocks.subspan(block.size() * ranks.rank(), block.size());
  if (collective == Collective::gather) std::ranges::copy(block.bytes(), own_place.begin());
  if (collective == Collective::scatter) copy_blocks(whole.bytes(), blocks, size);
  ranks.run({.collective = collective,
             .count = blocks.size(),
             .output = moved.data(),
             .root = ranks.rank()});
  if (collective == Collective::scatter)
    return whole.size() > blocks.size() ? MPI_ERR_TRUNCATE : MPI_ERR_COUNT;
  copy_blocks(blocks, whole.bytes(), size);
  whole.store();
  return whole.size() < blocks.size() ? MPI_ERR_TRUNCATE : MPI_SUCCESS;
}

}  // namespace

Outcome serve_barrier(Ranks ranks) {
  ranks.run({.collective = Collective::barrier});
  return MPI_SUCCESS;
}

Outcome serve_broadcast(Ranks ranks, const Side& side, int root) {
  if (!is_rank(ranks, root) || !has_items(side) || uses_gpu(ranks, side)) return std::nullopt;
  const Bytewise data = block_of(side);
  if (ranks.rank() == root) data.load();
  ranks.run({.collective = Collective::broadcast,
             .count = data.size(),
             .output = data.data(),
             .root = root});
  if (ranks.rank() != root) data.store();
  return MPI_SUCCESS;
}

Outcome serve_gather(Ranks ranks, const Side& from, const Side& to, int root) {
  if (ranks.rank() != root) return move_block(ranks, Collective::gather, from, root);
  if (!is_valid(from) || !has_items(to) || uses_gpu(ranks, from, to)) return std::nullopt;
  const Outcome code = collect(ranks, Collective::gather, from, to, root);
  return code ? code : move_unequal_blocks(ranks, Collective::gather, from, to);
}

Outcome serve_scatter(Ranks ranks, const Side& from, const Side& to, int root) {
  if (ranks.rank() != root) return move_block(ranks, Collective::scatter, to, root);
  if (!has_items(from) || !is_valid(to) || uses_gpu(ranks, from, to)) return std::nullopt;
  const Bytewise input = whole_of(from, ranks);
  input.load();
  RawCall call{.collective = Collective::scatter,
               .count = input.size(),
               .output = input.data(),
               .root = root};
  if (is_in_place(to)) {
    ranks.run(call);
    return MPI_SUCCESS;
  }
  Bytewise output = block_of(to);
  if (output.size() * ranks.size() != input.size())
    return move_unequal_blocks(ranks, Collective::scatter, to, from);
  output.keep_apart_from(input);
  call.input = input.data();
  call.output = output.data();
  ranks.run(call);
  output.store();
  return MPI_SUCCESS;
}

Outcome serve_exchange(Ranks ranks, Collective collective, const Side& from, const Side& to) {
  const auto are_valid = [&] { return is_valid(from) && has_items(to); };
  if (ranks.may_have_gpus && (!are_valid() || uses_gpu(ranks, from, to))) return std::nullopt;
  if (exchange_as_it_lies(ranks, collective, from, to)) return MPI_SUCCESS;
  return are_valid() ? collect(ranks, collective, from, to, 0) : std::nullopt;
}

}  // namespace tutti::preload

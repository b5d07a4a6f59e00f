#include "algorithms/runtime/layout.hpp"

namespace tutti::detail {
namespace {

using enum Collective;

Task copy_then_run(Channel channel, Arguments arguments, Slice to) {
  co_await channel.copy(to, arguments.input);
  co_await arguments.choice->run(channel, arguments);
}

Task run_on_input(Channel channel, Arguments arguments) {
  arguments.data = arguments.input;
  return arguments.choice->run(channel, arguments);
}

Task scatter_from_input(Channel channel, Arguments arguments) {
  co_await run_on_input(channel, arguments);
  co_await channel.copy(arguments.data, arguments.blocks.of(arguments.input, channel.rank()));
}

Task reduce_scatter_through_scratch(Channel channel, Arguments arguments) {
  const Slice output = arguments.data;
  const Scratch whole = channel.scratch(arguments.input.count);
  arguments.data = whole;
  co_await copy_then_run(channel, arguments, whole);
  co_await channel.copy(output, arguments.blocks.of(whole, channel.rank()));
}

Task alltoall_through_scratch(Channel channel, Arguments arguments) {
  const Scratch input = channel.scratch(arguments.data.count);
  co_await channel.copy(input, arguments.data);
  arguments.input = input;
  arguments.input_blocks = arguments.blocks;
  co_await arguments.choice->run(channel, arguments);
}

}  // namespace

Extents extents_of(Collective collective, const Arguments& arguments, Rank rank) {
  const std::size_t whole = arguments.blocks.total();
  const std::size_t block = arguments.blocks.count(rank);
  const bool at_root = rank == arguments.root;
  switch (collective) {
    case reduce: return {whole, whole, at_root ? whole : 0};
    case broadcast: return {whole, at_root ? whole : 0, whole};
    case allgather: return {whole, block, whole};
    case reduce_scatter: return {whole, whole, block};
    case gather: return {at_root ? whole : block, block, at_root ? whole : 0};
    case scatter: return {at_root ? whole : block, at_root ? whole : 0, block};
    case alltoall: return {whole, arguments.input_blocks.total(), whole};
    case barrier: return {};
    default: return {whole, whole, whole};
  }
}

Arguments even_arguments(const Choice& choice, std::size_t count, Rank ranks, Rank root) {
  const Blocks blocks{count, ranks};
  return {.blocks = blocks, .root = root, .choice = &choice, .input_blocks = blocks};
}

Task run_in_place(Channel channel, Arguments arguments) {
  if (arguments.choice->algorithm().collective == alltoall) {
    return alltoall_through_scratch(channel, arguments);
  }
  return arguments.choice->run(channel, arguments);
}

Task run_out_of_place(Channel channel, Arguments arguments) {
  const bool at_root = channel.rank() == arguments.root;
  const Slice own_block = arguments.blocks.of(arguments.data, channel.rank());
  switch (arguments.choice->algorithm().collective) {
    case allreduce:
    case scan:
    case exscan: return copy_then_run(channel, arguments, arguments.data);
    case reduce:
      if (!at_root) return run_on_input(channel, arguments);
      return copy_then_run(channel, arguments, arguments.data);
    case broadcast:
      if (at_root) return copy_then_run(channel, arguments, arguments.data);
      break;
    case gather:
      if (!at_root) return run_on_input(channel, arguments);
      [[fallthrough]];
    case allgather: return copy_then_run(channel, arguments, own_block);
    case reduce_scatter: return reduce_scatter_through_scratch(channel, arguments);
    case scatter:
      if (at_root) return scatter_from_input(channel, arguments);
      break;
    case alltoall:
    case barrier: break;
  }
  return arguments.choice->run(channel, arguments);
}

std::size_t count_for_size(Collective collective, Bytes size, Bytes element_size, Rank ranks) {
  if (collective == barrier) return 0;
  const std::size_t count = size.value / element_size.value;
  return has_blocks(collective) ? count - (count % static_cast<std::size_t>(ranks)) : count;
}

double bus_factor(Collective collective, Rank ranks) {
  const double others = static_cast<double>(ranks - 1) / ranks;
  if (collective == allreduce) return 2 * others;
  return has_blocks(collective) ? others : 1;
}

}  // namespace tutti::detail

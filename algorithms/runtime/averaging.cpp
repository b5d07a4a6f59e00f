#include "algorithms/runtime/averaging.hpp"

#include "algorithms/runtime/operators/average.hpp"
#include "algorithms/runtime/payload.hpp"

namespace tutti::detail {

Task run_average(Channel channel, Arguments arguments, Element element, bool in_place) {
  const Collective collective = arguments.choice->algorithm().collective;
  const Rank rank = channel.rank();
  const Slice input = in_place ? arguments.data : arguments.input;
  Slice output = arguments.data;

  const Element sum_element = sum_element_of(element);
  const Scratch scratch = channel.scratch(input.count);
  Slice sums = scratch;
  widen_to_sums(element.type, channel.size(), address_of(input, element),
                address_of(sums, sum_element), sums.count);
  arguments.data = sums;
  arguments.input = {};
  co_await arguments.choice->run(channel, arguments);

  if (collective == Collective::reduce && rank != arguments.root) co_return;
  if (collective == Collective::reduce_scatter) {
    sums = arguments.blocks.of(sums, rank);
    if (in_place) output = arguments.blocks.of(output, rank);
  }
  Rank terms = channel.size();
  if (collective == Collective::scan) terms = rank + 1;
  if (collective == Collective::exscan) terms = std::max(rank, 1);
  divide_sums(element.type, channel.size(), terms, address_of(sums, sum_element),
              address_of(output, element), sums.count);
}

}  // namespace tutti::detail

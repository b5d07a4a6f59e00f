#include "verify/automatic.hpp"

#include <map>
#include <tutti/registry.hpp>

namespace tutti::verify {
namespace {

Task run_selected(Channel channel, Arguments arguments) {
  const Collective collective = arguments.choice->algorithm().collective;
  const bool equal_blocks = !has_blocks(collective) || arguments.blocks.equal();
  const bool differs_by_rank = collective == Collective::alltoall && !equal_blocks;
  const Shape shape{.collective = collective,
                    .group = &channel.group(),
                    .count = differs_by_rank ? 0 : arguments.blocks.total(),
                    .element_size = channel.element_size(),
                    .root = arguments.root,
                    .commutative = channel.commutative(),
                    .equal_blocks = equal_blocks};
  const Selection selection = select_algorithm(shape);
  co_await selection.choice.run(channel, arguments);
}

}  // namespace

const Algorithm& automatic(Collective collective) {
  static std::map<Collective, Algorithm> algorithms;
  const Algorithm algorithm{.collective = collective,
                            .name = "auto",
                            .run = run_selected,
                            .traits = {.keeps_order = true}};
  return algorithms.try_emplace(collective, algorithm).first->second;
}

}  // namespace tutti::verify

// Allreduce in switches. In each GPU domain, c ranks each get a block of a segment reduced by the
// switch. The ranks with the same block then combine it across the domains, in the network's
// switches or through two binary trees, and multicast the result to their domains.
//
//   domain 0   0 1 2 3 → switch → i ⇄ trees or switches ⇄ i ← switch ← 4 5 6 7   domain 1
//
// Cost: a GPU's link carries n(1 + 1/c) each way. An adapter carries 2n/c with trees, and n/c on
// two domains or with switches. Operands are reordered.
// Sources: NVLS and NVLS-tree in NVIDIA's NCCL; Graham et al., "Scalable hierarchical aggregation
// protocol (SHArP): a hardware architecture for efficient data reduction", COMHPC 2016.
#include <tutti/parts/binary_tree.hpp>
#include <tutti/parts/segments.hpp>

#include "algorithms/collectives/parts/channels.hpp"

namespace tutti {
namespace {

// As in NCCL.
constexpr Rank max_heads = 32;

// The ranks of each domain, of which the first few are its heads: those that get a block.
struct SwitchTeams {
  explicit SwitchTeams(const Group& group) {
    const parts::Channels& channels = parts::Channels::of(group);
    for (Rank domain = 0; domain < channels.domains(); ++domain) {
      domains.push_back(&group.subset(channels.members(domain)));
      heads = std::min(heads, channels.size_of(domain));
    }
    for (Rank head = 0; head < heads; ++head) {
      std::vector<Rank> ranks;
      for (Rank domain = 0; domain < channels.domains(); ++domain)
        ranks.push_back(channels.members(domain)[head]);
      across.push_back(&group.subset(ranks));
    }
  }

  Rank heads = max_heads;
  std::vector<const Group*> domains;
  std::vector<const Group*> across;  // by head
};

bool reduces_in_network(const Group& group, const Choice& choice) {
  const auto& switches = group.geometry().reducing_switches;
  const std::string& across = choice.word("across");
  return across == "auto" ? switches && switches->network : across == "switches";
}

std::size_t switch_segments(const Group& group, const Choice& choice, std::size_t count,
                            Bytes element_size) {
  if (choice.number("segment") != 0)
    return parts::segments_of(count, element_size, choice.number("segment"));
  const SwitchTeams& teams = group.cached<SwitchTeams>();
  const int height = parts::doublings(static_cast<Rank>(teams.domains.size()));
  const int depth = 2 + (2 * (reduces_in_network(group, choice) ? std::min(height, 1) : height));
  const std::size_t segments =
      parts::pipeline_segments(choice, count / teams.heads, element_size, depth);
  // An even number loads both trees alike.
  return segments == 1 ? 1 : segments + (segments % 2);
}

Task allreduce_segment_in_switches(Channel lane, Slice segment, bool in_network, bool mirrored) {
  const SwitchTeams& teams = lane.group().cached<SwitchTeams>();
  const Rank number = parts::Channels::of(lane.group()).domain_of(lane.rank());
  const Channel domain = lane.subgroup(*teams.domains[number]);
  const Blocks blocks{segment.count, teams.heads};
  co_await domain.reduce_in_switch(segment, blocks);
  if (domain.rank() < teams.heads && teams.domains.size() > 1) {
    const Channel across = lane.subgroup(*teams.across[domain.rank()]);
    const Slice block = blocks.of(segment, domain.rank());
    if (in_network) {
      const Blocks whole{block.count, 1};
      co_await across.reduce_in_switch(block, whole);
      co_await across.multicast(block, whole);
    } else {
      // The trees share many edges, and each needs its own part of the adapter.
      const int adapter = across.group().geometry().positions[across.rank()].rail;
      const Channel tree = across.via(adapter, mirrored ? 1 : 0);
      co_await parts::tree_allreduce(tree, block,
                                     parts::double_tree(mirrored, number, across.size()));
    }
  }
  co_await domain.multicast(segment, blocks);
}

Task run_in_switch_allreduce(Channel channel, Arguments arguments) {
  const Slice data = arguments.data;
  const bool in_network = reduces_in_network(channel.group(), *arguments.choice);
  const std::size_t segments =
      switch_segments(channel.group(), *arguments.choice, data.count, channel.element_size());
  const std::size_t length = paced_pipeline_length(channel, segments);
  // A window that fills every stage lets the busiest link set the pace, as a sample assumes.
  const int height = parts::doublings(parts::Channels::of(channel.group()).domains());
  const unsigned window = parts::tree_window * std::max(1, height);
  return in_window(
      channel, length, std::min(window, channel.lanes()), [=](Channel lane, std::size_t i) {
        return allreduce_segment_in_switches(lane, data.part(i, segments), in_network, i % 2 == 1);
      });
}

Cost in_switch_allreduce_cost(const Shape& shape, const Choice& choice) {
  const std::size_t blocks = shape.group->cached<SwitchTeams>().heads *
                             switch_segments(*shape.group, choice, shape.count, shape.element_size);
  const double edges = 2 * (shape.ranks() - 1.0);
  return parts::traffic(shape, edges * static_cast<double>(blocks), edges);
}

std::string in_switch_refusal(const Shape& shape, const Choice& choice) {
  const auto& switches = shape.group->geometry().reducing_switches;
  if (!switches || switches->network) return {};
  if (choice.word("across") == "switches")
    return "the network's switches cannot reduce; set sharp=true if they can";
  if (switches->gpu) return {};
  return "no switch of this cluster can reduce; set host.nvls=true or sharp=true if some can";
}

// `auto` must choose alike in a prediction and in a real job, where ordinary messages replace the
// switches' work. So it never takes this algorithm.
std::optional<Estimate> never_for_auto(const Estimator& /*on*/, const Choice& /*choice*/) {
  return std::nullopt;
}

}  // namespace

namespace catalogue {

Algorithm allreduce_in_switch() {
  return {.collective = Collective::allreduce,
          .name = "in-switch",
          .run = run_in_switch_allreduce,
          .summary = "switches reduce and multicast, as in NVLS and SHARP",
          .parameters = {parts::segment_parameter(),
                         {.name = "across",
                          .kind = Parameter::Kind::word,
                          .default_value = "auto",
                          .help = "what joins the GPU domains; auto takes switches that can reduce",
                          .words = {"auto", "trees", "switches"}}},
          .formula = "(2 + 4 log₂(p/l))(α + nβ/k) + (1 + 1/c) nβ",
          .cost = in_switch_allreduce_cost,
          .refusal = in_switch_refusal,
          .estimate = never_for_auto};
}

}  // namespace catalogue
}  // namespace tutti

#include "algorithms/collectives/msccl/thread_blocks.hpp"

#include <algorithm>
#include <set>

namespace tutti::msccl {
namespace {

constexpr int max_peers_per_channel = 32;
// Half of MSCCL's limit, which leaves room for the steps that only wait.
constexpr std::size_t local_steps_per_block = 128;

class BlockAssigner {
 public:
  BlockAssigner(const Transcript& transcript, BlockLayout layout)
      : transcript_(transcript),
        layout_(layout),
        places_(transcript.moves.size()),
        ranks_(transcript.scratch_chunks.size()) {
    schedule.collective = transcript.collective;
    schedule.chunks = transcript.chunks;
    schedule.out_of_place = transcript.collective == Collective::alltoall;
    schedule.in_place = !schedule.out_of_place;
    for (const std::size_t chunks : transcript.scratch_chunks) schedule.gpus.push_back({chunks});
  }

  // Returns the most steps that either end has now.
  std::size_t assign(Transcript::MoveId id) {
    const Transcript::Move& move = transcript_.moves[id];
    BlockStep step{.label = {},
                   .source = move.from.chunk,
                   .destination = move.to.chunk,
                   .chunks = move.chunks};
    if (move.is_local()) {
      step.action = {.reads = true, .stores = true, .accumulates = move.combines};
      places_[id].to = append(move.to, local_block(move), step);
    } else {
      const Connection connection = connection_for(move);
      step.action = {.reads = true, .sends = true};
      places_[id].from = append(move.from, connection.sender, step);
      step.action = {.receives = true, .reads = move.combines, .stores = true};
      if (move.combines) step.source = step.destination;
      places_[id].to = append(move.to, connection.receiver, step);
    }
    return std::max(ranks_[move.from.rank].steps, ranks_[move.to.rank].steps);
  }

  Schedule schedule;

 private:
  struct Connection {
    std::size_t sender;  // thread blocks
    std::size_t receiver;
  };
  struct PathState {
    std::map<unsigned, unsigned> lanes;  // numbered as they come
    std::map<unsigned, unsigned> turns;  // by that number
    std::map<std::pair<unsigned, unsigned>, Connection> connections;
  };
  struct RankState {
    std::size_t steps = 0;
    std::map<unsigned, unsigned> local_lanes;  // numbered as they come
    std::map<std::pair<unsigned, bool>, std::optional<std::size_t>> local_blocks;
    std::map<unsigned, int> senders;  // by channel
    std::map<unsigned, int> receivers;
    std::map<std::pair<std::size_t, std::size_t>, std::size_t> seen;  // steps, by waiter and block
  };
  struct Places {
    StepIndex from;
    StepIndex to;
  };

  std::size_t add_block(Rank rank, ThreadBlock block) {
    schedule.gpus[rank].blocks.push_back(std::move(block));
    return schedule.gpus[rank].blocks.size() - 1;
  }

  // Copies that wait for nothing get blocks of their own, or they would queue behind those that do.
  std::size_t local_block(const Transcript::Move& move) {
    const Rank rank = move.to.rank;
    RankState& state = ranks_[rank];
    const unsigned lane =
        state.local_lanes.try_emplace(move.lane, state.local_lanes.size()).first->second;
    std::optional<std::size_t>& block =
        state.local_blocks[{lane % layout_.lanes, move.to.needs.empty()}];
    if (!block || schedule.gpus[rank].blocks[*block].steps.size() >= local_steps_per_block)
      block = add_block(rank, {});
    return *block;
  }

  Connection connection_for(const Transcript::Move& move) {
    const Rank from = move.from.rank;
    const Rank to = move.to.rank;
    PathState& path = paths_[{from, to, move.adapter}];
    const unsigned lane =
        path.lanes.try_emplace(move.lane, path.lanes.size()).first->second % layout_.lanes;
    const auto [known, is_new] =
        path.connections.try_emplace({lane, path.turns[lane]++ % layout_.copies});
    if (!is_new) return known->second;
    unsigned channel = 0;
    while (ranks_[from].senders[channel] == max_peers_per_channel ||
           ranks_[to].receivers[channel] == max_peers_per_channel ||
           !taken_.insert({from, to, channel}).second)
      ++channel;
    ++ranks_[from].senders[channel];
    ++ranks_[to].receivers[channel];
    schedule.channels = std::max(schedule.channels, channel + 1);
    return known->second = {
               add_block(from, {.send_peer = to, .channel = channel, .adapter = move.adapter}),
               add_block(to, {.receive_peer = from, .channel = channel})};
  }

  // A step can wait for one other, so further ones each get a step that does nothing else.
  StepIndex append(const Transcript::End& end, std::size_t block, BlockStep step) {
    std::map<std::size_t, std::size_t> counts;  // of the steps that must be done, by block
    const auto wait_for = [&](Transcript::MoveId id) {
      const bool arrives = transcript_.moves[id].to.rank == end.rank;
      const StepIndex place = arrives ? places_[id].to : places_[id].from;
      counts[place.block] = std::max(counts[place.block], place.step + 1);
    };
    std::ranges::for_each(end.needs, wait_for);
    if (layout_.keeps_pace) std::ranges::for_each(end.follows, wait_for);

    RankState& rank = ranks_[end.rank];
    std::vector<ThreadBlock>& blocks = schedule.gpus[end.rank].blocks;
    std::vector<BlockStep>& steps = blocks[block].steps;
    const std::size_t before = steps.size();
    for (const auto& [other, count] : counts) {
      std::size_t& seen = rank.seen[{block, other}];
      if (other == block || seen >= count) continue;
      seen = count;
      if (step.awaits) steps.push_back({.label = {}, .awaits = step.awaits});
      step.awaits = {other, count - 1};
      blocks[other].steps[count - 1].signals = true;
    }
    steps.push_back(std::move(step));
    rank.steps += steps.size() - before;
    return {block, steps.size() - 1};
  }

  const Transcript& transcript_;
  BlockLayout layout_;
  std::vector<Places> places_;  // by move
  std::vector<RankState> ranks_;
  std::map<std::tuple<Rank, Rank, unsigned>, PathState> paths_;  // the third is the adapter
  std::set<std::tuple<Rank, Rank, unsigned>> taken_;             // the third is the channel
};

}  // namespace

std::optional<Schedule> to_thread_blocks(const Transcript& transcript, BlockLayout layout,
                                         std::size_t max_steps) {
  BlockAssigner assigner{transcript, layout};
  for (const Transcript::MoveId id : transcript.order) {
    if (assigner.assign(id) > max_steps) return std::nullopt;
  }
  return std::move(assigner.schedule);
}

}  // namespace tutti::msccl

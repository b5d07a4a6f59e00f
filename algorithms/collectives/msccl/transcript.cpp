#include "algorithms/collectives/msccl/transcript.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <tutti/error.hpp>

#include "algorithms/collectives/msccl/lone_rank.hpp"

namespace tutti::msccl {
namespace {

using MoveId = Transcript::MoveId;

constexpr std::size_t max_chunks_per_step = 71;

[[noreturn]] void refuse_as_wrong() {
  throw InputError("the algorithm's sends and receives do not match; 'tutti verify' shows where");
}

Chunk shifted(Chunk chunk, std::size_t by) { return {chunk.buffer, chunk.index + by}; }

// Who last wrote each chunk of a rank, and who has read it since.
class ChunkHistory {
 public:
  void read(MoveId id, Chunk first, std::size_t count, std::vector<MoveId>& needs) {
    for (Access& access : accesses(first, count)) {
      if (access.writer) needs.push_back(*access.writer);
      access.readers.push_back(id);
    }
  }
  void write(MoveId id, Chunk first, std::size_t count, std::vector<MoveId>& needs) {
    for (Access& access : accesses(first, count)) {
      if (access.writer) needs.push_back(*access.writer);
      needs.insert(needs.end(), access.readers.begin(), access.readers.end());
      access = {id, {}};
    }
  }

 private:
  struct Access {
    std::optional<MoveId> writer;
    std::vector<MoveId> readers;
  };

  std::span<Access> accesses(Chunk first, std::size_t count) {
    std::vector<Access>& buffer = buffers_[static_cast<std::size_t>(first.buffer)];
    buffer.resize(std::max(buffer.size(), first.index + count));
    return std::span{buffer}.subspan(first.index, count);
  }

  std::array<std::vector<Access>, 3> buffers_;
};

class Transcriber {
 public:
  Transcriber(Transcript& transcript, std::vector<LoneRank> ranks)
      : transcript_(transcript), ranks_(std::move(ranks)), moves_of_(ranks_.size()) {}

  bool cut_into_moves(std::size_t max_moves) {
    std::map<std::tuple<Rank, Rank, unsigned>, std::deque<std::size_t>> receives;
    for (Rank rank = 0; rank < std::ssize(ranks_); ++rank) {
      moves_of_[rank].resize(ranks_[rank].operations.size());
      for (std::size_t i = 0; const Posted& each : ranks_[rank].operations) {
        if (!each.is_local() && !each.sends()) receives[{each.peer, rank, each.lane}].push_back(i);
        ++i;
      }
    }
    for (Rank rank = 0; rank < std::ssize(ranks_); ++rank) {
      const std::size_t before = transcript_.moves.size();
      for (std::size_t i = 0; i < ranks_[rank].operations.size(); ++i) {
        const Posted& posted = ranks_[rank].operations[i];
        if (posted.is_local()) add_local(rank, i);
        if (!posted.sends()) continue;
        std::deque<std::size_t>& waiting = receives[{rank, posted.peer, posted.lane}];
        if (waiting.empty()) refuse_as_wrong();
        add_message(rank, i, waiting.front());
        waiting.pop_front();
      }
      if (transcript_.moves.size() - before > max_moves) return false;
    }
    if (!std::ranges::all_of(receives, [](const auto& left) { return left.second.empty(); }))
      refuse_as_wrong();
    return true;
  }

  void find_dependencies(Rank rank) {
    ChunkHistory history;
    for (std::size_t i = 0; const Posted& posted : ranks_[rank].operations) {
      for (const MoveId id : moves_of_[rank][i++]) {
        Transcript::Move& move = transcript_.moves[id];
        Transcript::End& end = posted.sends() ? move.from : move.to;
        if (move.from.rank == rank) history.read(id, move.from.chunk, move.chunks, end.needs);
        if (move.to.rank == rank) history.write(id, move.to.chunk, move.chunks, end.needs);
        std::erase(end.needs, id);
        std::ranges::sort(end.needs);
        end.needs.erase(std::unique(end.needs.begin(), end.needs.end()), end.needs.end());
        for (const std::uint32_t awaited : posted.after) {
          if (!moves_of_[rank][awaited].empty())
            end.follows.push_back(moves_of_[rank][awaited].back());
        }
      }
    }
  }

  // Round by round, each with all moves that have nothing more to wait for.
  void find_order() {
    const std::vector<Transcript::Move>& moves = transcript_.moves;
    std::vector<std::vector<MoveId>> waiters(moves.size());
    std::vector<std::size_t> waits(moves.size());
    std::vector<MoveId>& order = transcript_.order;
    for (MoveId id = 0; id < moves.size(); ++id) {
      const Transcript::Move& move = moves[id];
      for (const auto* list :
           {&move.from.needs, &move.from.follows, &move.to.needs, &move.to.follows}) {
        for (const MoveId earlier : *list) waiters[earlier].push_back(id);
        waits[id] += list->size();
      }
      if (waits[id] == 0) order.push_back(id);
    }
    for (std::size_t next = 0; next < order.size();) {
      std::sort(order.begin() + static_cast<std::ptrdiff_t>(next), order.end());
      for (const std::size_t end = order.size(); next < end; ++next) {
        for (const MoveId waiter : waiters[order[next]]) {
          if (--waits[waiter] == 0) order.push_back(waiter);
        }
      }
    }
    if (order.size() < moves.size())
      throw InputError("the algorithm's ranks wait for each other; 'tutti verify' shows where");
  }

 private:
  MoveId add(Transcript::Move move) {
    transcript_.moves.push_back(std::move(move));
    return static_cast<MoveId>(transcript_.moves.size() - 1);
  }

  // The two ends may cut a message differently.
  void add_message(Rank rank, std::size_t send, std::size_t receive) {
    const Posted& sent = ranks_[rank].operations[send];
    const Posted& received = ranks_[sent.peer].operations[receive];
    std::deque<Posted::Range> from{sent.data.begin(), sent.data.end()};
    std::deque<Posted::Range> to{received.data.begin(), received.data.end()};
    while (!from.empty() && !to.empty()) {
      const std::size_t count = std::min({from[0].count, to[0].count, max_chunks_per_step});
      const MoveId id = add({{rank, from[0].first},
                             {sent.peer, to[0].first},
                             count,
                             received.kind == detail::Operation::Kind::recv_combine,
                             sent.lane,
                             sent.adapter});
      moves_of_[rank][send].push_back(id);
      moves_of_[sent.peer][receive].push_back(id);
      for (auto* ranges : {&from, &to}) {
        ranges->front() = {shifted(ranges->front().first, count), ranges->front().count - count};
        if (ranges->front().count == 0) ranges->pop_front();
      }
    }
    if (!from.empty() || !to.empty()) refuse_as_wrong();
  }

  // MSCCL combines only in place, and its operators commute.
  void add_local(Rank rank, std::size_t index) {
    const Posted& posted = ranks_[rank].operations[index];
    const Chunk to = posted.data[0].first;
    const std::size_t total = posted.data[0].count;
    const bool combines = posted.kind == detail::Operation::Kind::combine;
    const bool swaps = combines && to == posted.right;
    const auto add_from = [&](Chunk from, bool adds) {
      for (std::size_t done = 0; done < total; done += max_chunks_per_step) {
        moves_of_[rank][index].push_back(add({{rank, shifted(from, done)},
                                              {rank, shifted(to, done)},
                                              std::min(total - done, max_chunks_per_step),
                                              adds,
                                              posted.lane}));
      }
    };
    if (!swaps && to != posted.left) add_from(posted.left, false);
    if (combines) add_from(swaps ? posted.left : posted.right, true);
  }

  Transcript& transcript_;
  std::vector<LoneRank> ranks_;
  std::vector<std::vector<std::vector<MoveId>>> moves_of_;  // by rank and operation
};

}  // namespace

std::optional<Transcript> transcribe(const Choice& choice, const Shape& shape,
                                     std::size_t max_moves) {
  Transcript transcript{shape.collective, shape.count};
  std::vector<LoneRank> ranks;
  for (Rank rank = 0; rank < shape.ranks(); ++rank) {
    std::optional<LoneRank> lone = run_lone_rank(choice, shape, rank, max_moves);
    if (!lone) return std::nullopt;
    transcript.scratch_chunks.push_back(lone->scratch);
    ranks.push_back(std::move(*lone));
  }
  Transcriber transcriber{transcript, std::move(ranks)};
  if (!transcriber.cut_into_moves(max_moves)) return std::nullopt;
  for (Rank rank = 0; rank < shape.ranks(); ++rank) transcriber.find_dependencies(rank);
  transcriber.find_order();
  return transcript;
}

std::optional<TrafficByPath> traffic_by_path(const Choice& choice, const Shape& shape,
                                             std::size_t max_moves) {
  TrafficByPath traffic;
  for (Rank rank = 0; rank < shape.ranks(); ++rank) {
    const std::optional<LoneRank> lone = run_lone_rank(choice, shape, rank, max_moves);
    if (!lone) return std::nullopt;
    for (const Posted& posted : lone->operations) {
      if (!posted.sends()) continue;
      PathTraffic& path = traffic[{rank, posted.peer, posted.adapter}];
      path.messages += 1;
      for (const Posted::Range& range : posted.data)
        path.elements += static_cast<double>(range.count);
    }
  }
  return traffic;
}

}  // namespace tutti::msccl

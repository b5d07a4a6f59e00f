#include "verify/symbolic/memory.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace tutti::verify {

Memory::Memory(const Trace& trace, const char* name, std::size_t count)
    : trace_(&trace), name_(name), pieces_{{}, {.first = count, .element = count}}, readers_(1) {
  if (count == 0) pieces_.pop_back();
}

std::size_t Memory::find(std::size_t element) const {
  // Most uses are next to the last, and a search of the whole would miss the cache at every step.
  constexpr std::size_t near = 3;
  auto from = pieces_.begin() + (std::clamp(last_found_, near, pieces_.size() + near - 1) - near);
  auto to = pieces_.begin() + std::min(last_found_ + near, pieces_.size());
  if (from->first > element) from = pieces_.begin();
  if (to != pieces_.end() && to->first <= element) to = pieces_.end();
  last_found_ =
      std::ranges::upper_bound(from, to, element, {}, &Piece::first) - pieces_.begin() - 1;
  return last_found_;
}

std::size_t Memory::split(std::size_t element) {
  const std::size_t i = find(element);
  if (pieces_[i].first == element) return i;
  Piece rest = pieces_[i];
  rest.element += element - rest.first;
  rest.first = element;
  pieces_.insert(pieces_.begin() + i + 1, rest);
  return i + 1;
}

void Memory::fill(std::size_t first, std::size_t count, Rank rank, bool read_only) {
  if (count == 0) return;
  store(first, {{count, Terms::contribution(rank), 0}}, no_step);
  pieces_[find(first)].read_only = read_only;
}

Runs Memory::load(std::size_t first, std::size_t count) const {
  Runs runs;
  const std::size_t end = first + count;
  for (std::size_t i = find(first); first < end; first = pieces_[++i].first) {
    const Piece& piece = pieces_[i];
    extend(runs, {std::min(end, pieces_[i + 1].first) - first, piece.term,
                  piece.element + (first - piece.first)});
  }
  return runs;
}

void Memory::store(std::size_t first, const Runs& runs, StepId writer) {
  std::size_t end = first;
  for (const Run& run : runs) end += run.count;
  std::size_t i = split(first);
  const std::size_t replaced = split(end) - i;
  if (replaced > runs.size()) {
    pieces_.erase(pieces_.begin() + i + runs.size(), pieces_.begin() + i + replaced);
  } else {
    pieces_.insert(pieces_.begin() + i, runs.size() - replaced, {});
  }
  for (const Run& run : runs) {
    pieces_[i++] = {.first = first, .element = run.element, .term = run.term, .writer = writer};
    first += run.count;
  }
}

bool Memory::may_own(StepId earlier, StepId step, StrandId strand) const {
  if (earlier == no_step || earlier == step) return false;
  const Moment awaited = trace_->steps[earlier].awaited;
  return !awaited || !trace_->is_before(awaited, strand);
}

StepId Memory::owner_of(const Piece& piece, StepId step, StrandId strand) const {
  for (std::uint32_t i = piece.readers; i != 0; i = readers_[i].next) {
    if (may_own(readers_[i].step, step, strand)) return readers_[i].step;
  }
  return may_own(piece.writer, step, strand) ? piece.writer : no_step;
}

std::string Memory::describe(std::size_t piece, StrandId strand) const {
  return fmt::format("rank {}'s {}[{},{})", trace_->strands[strand].rank, name_,
                     pieces_[piece].first, pieces_[piece + 1].first);
}

void Memory::throw_race(std::size_t piece, StepId earlier, StepId step) const {
  const StrandId strand = trace_->steps[step].posted.strand;
  const Step& first = trace_->steps[earlier];
  const bool concurrent = first.awaited || !trace_->is_before(first.posted, strand);
  throw Fault{
      "buffer-race",
      fmt::format(fmt::runtime(concurrent ? "two strands use {} in either order"
                                          : "{} is used again before the first use is awaited"),
                  describe(piece, strand)),
      {earlier, step}};
}

void Memory::lend_to_reader(std::size_t first, std::size_t count, StepId step) {
  const StrandId strand = trace_->steps[step].posted.strand;
  const std::size_t begin = split(first);
  for (std::size_t i = begin, end = split(first + count); i < end; ++i) {
    Piece& piece = pieces_[i];
    if (may_own(piece.writer, step, strand)) throw_race(i, piece.writer, step);
    if (piece.term == unwritten) {
      throw Fault{"unwritten-read", describe(i, strand) + " is read before it is written", {step}};
    }
    readers_.push_back({step, piece.readers});
    piece.readers = static_cast<std::uint32_t>(readers_.size() - 1);
  }
}

void Memory::lend_to_writer(std::size_t first, std::size_t count, StepId step) {
  const StrandId strand = trace_->steps[step].posted.strand;
  const std::size_t begin = split(first);
  for (std::size_t i = begin, end = split(first + count); i < end; ++i) {
    Piece& piece = pieces_[i];
    if (piece.read_only) {
      throw Fault{
          "input-overwritten", describe(i, strand) + " is read-only, but is written", {step}};
    }
    if (const StepId owner = owner_of(piece, step, strand); owner != no_step) {
      throw_race(i, owner, step);
    }
    piece.writer = step;
    piece.readers = 0;
  }
}

void Memory::check_free(StrandId strand) const {
  for (std::size_t i = 0; i + 1 < pieces_.size(); ++i) {
    if (const StepId owner = owner_of(pieces_[i], no_step, strand); owner != no_step) {
      throw Fault{"buffer-race", describe(i, strand) + " is freed while it is in use", {owner}};
    }
  }
}

}  // namespace tutti::verify

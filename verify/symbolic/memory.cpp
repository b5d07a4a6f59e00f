#include "verify/symbolic/memory.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace tutti::verify {

Memory::Memory(const Trace& trace, const char* name, std::size_t count)
    : trace_(&trace), name_(name), pieces_{{}, {.first = count, .element = count}}, readers_(1) {
  if (count == 0) pieces_.pop_back();
}

std::size_t Memory::find(std::size_t element) const {
  // Most uses are next to the last, and a search of the whole would miss the cache at every
  // operation.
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
  store(first, {{count, Terms::contribution(rank), 0}}, no_entry);
  pieces_[find(first)].read_only = read_only;
}

Intervals Memory::load(std::size_t first, std::size_t count) const {
  Intervals runs;
  const std::size_t end = first + count;
  for (std::size_t i = find(first); first < end; first = pieces_[++i].first) {
    const Piece& piece = pieces_[i];
    extend(runs, {std::min(end, pieces_[i + 1].first) - first, piece.term,
                  piece.element + (first - piece.first)});
  }
  return runs;
}

void Memory::store(std::size_t first, const Intervals& runs, EntryId writer) {
  std::size_t end = first;
  for (const Interval& run : runs) end += run.count;
  std::size_t i = split(first);
  const std::size_t replaced = split(end) - i;
  if (replaced > runs.size()) {
    pieces_.erase(pieces_.begin() + i + runs.size(), pieces_.begin() + i + replaced);
  } else {
    pieces_.insert(pieces_.begin() + i, runs.size() - replaced, {});
  }
  for (const Interval& run : runs) {
    pieces_[i++] = {.first = first, .element = run.element, .term = run.term, .writer = writer};
    first += run.count;
  }
}

bool Memory::may_own(EntryId earlier, EntryId entry, StrandId strand) const {
  if (earlier == no_entry || earlier == entry) return false;
  const Moment awaited = trace_->entries[earlier].awaited;
  return !awaited || !trace_->is_before(awaited, strand);
}

EntryId Memory::owner_of(const Piece& piece, EntryId entry, StrandId strand) const {
  for (std::uint32_t i = piece.readers; i != 0; i = readers_[i].next) {
    if (may_own(readers_[i].entry, entry, strand)) return readers_[i].entry;
  }
  return may_own(piece.writer, entry, strand) ? piece.writer : no_entry;
}

std::string Memory::describe(std::size_t piece, StrandId strand) const {
  return fmt::format("rank {}'s {}[{},{})", trace_->strands[strand].rank, name_,
                     pieces_[piece].first, pieces_[piece + 1].first);
}

void Memory::throw_race(std::size_t piece, EntryId earlier, EntryId entry) const {
  const StrandId strand = trace_->entries[entry].posted.strand;
  const TraceEntry& first = trace_->entries[earlier];
  const bool concurrent = first.awaited || !trace_->is_before(first.posted, strand);
  throw Fault{
      "buffer-race",
      fmt::format(fmt::runtime(concurrent ? "two strands use {} in either order"
                                          : "{} is used again before the first use is awaited"),
                  describe(piece, strand)),
      {earlier, entry}};
}

void Memory::lend_to_reader(std::size_t first, std::size_t count, EntryId entry) {
  const StrandId strand = trace_->entries[entry].posted.strand;
  const std::size_t begin = split(first);
  for (std::size_t i = begin, end = split(first + count); i < end; ++i) {
    Piece& piece = pieces_[i];
    if (may_own(piece.writer, entry, strand)) throw_race(i, piece.writer, entry);
    if (piece.term == unwritten) {
      throw Fault{"unwritten-read", describe(i, strand) + " is read before it is written", {entry}};
    }
    readers_.push_back({entry, piece.readers});
    piece.readers = static_cast<std::uint32_t>(readers_.size() - 1);
  }
}

void Memory::lend_to_writer(std::size_t first, std::size_t count, EntryId entry) {
  const StrandId strand = trace_->entries[entry].posted.strand;
  const std::size_t begin = split(first);
  for (std::size_t i = begin, end = split(first + count); i < end; ++i) {
    Piece& piece = pieces_[i];
    if (piece.read_only) {
      throw Fault{
          "input-overwritten", describe(i, strand) + " is read-only, but is written", {entry}};
    }
    if (const EntryId owner = owner_of(piece, entry, strand); owner != no_entry) {
      throw_race(i, owner, entry);
    }
    piece.writer = entry;
    piece.readers = 0;
  }
}

void Memory::check_free(StrandId strand) const {
  for (std::size_t i = 0; i + 1 < pieces_.size(); ++i) {
    if (const EntryId owner = owner_of(pieces_[i], no_entry, strand); owner != no_entry) {
      throw Fault{"buffer-race", describe(i, strand) + " is freed while it is in use", {owner}};
    }
  }
}

}  // namespace tutti::verify

#include "verify/symbolic/machine.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "algorithms/runtime/switch_leg.hpp"
#include "verify/symbolic/digest.hpp"

namespace tutti::verify {
namespace {

using Kind = detail::Operation::Kind;

bool is_same(Slice a, Slice b) { return a.buffer == b.buffer && a.offset == b.offset; }

bool overlaps_in_part(Slice a, Slice b) {
  return a.buffer == b.buffer && a.offset != b.offset && a.offset < b.offset + b.count &&
         b.offset < a.offset + a.count;
}

bool carries_word(const TraceEntry& entry) {
  return entry.kind == Kind::send_word || entry.kind == Kind::recv_word;
}

std::string content_of(const TraceEntry& entry) {
  if (carries_word(entry)) return "a word";
  return fmt::format("{} element{}", entry.count, entry.count == 1 ? "" : "s");
}

}  // namespace

// Room for 64 rings at once on up to 256 ranks, and for 8 on 2,048.
std::size_t max_operations_on(std::size_t ranks) {
  return (std::size_t{1} << 21U) + (256 * ranks * std::min<std::size_t>(ranks, 256));
}

Machine::Machine(Trace& trace, Terms& terms, std::function<void(Operation&)> finish)
    : trace_(&trace),
      terms_(&terms),
      finish_(std::move(finish)),
      max_entries_(max_operations_on(trace.ranks())) {}

EntryId Machine::record(Operation& operation, StrandId strand) {
  const auto id = static_cast<EntryId>(trace_->entries.size());
  operation.progress = id;
  const bool names_adapter = operation.adapter != 0 && !detail::SwitchLeg::of(operation.adapter);
  TraceEntry& entry = trace_->entries.emplace_back(
      TraceEntry{.kind = operation.kind,
                 .lane = static_cast<std::uint16_t>(operation.tag % Channel::all_lanes),
                 .adapter = static_cast<std::int16_t>(
                     names_adapter ? (operation.adapter - 1) % Channel::max_adapters : -1),
                 .peer = operation.peer,
                 .storage = operation.data.buffer,
                 .offset = operation.data.offset,
                 .count = operation.data.count,
                 .site = operation.site,
                 .origin = &operation.call->origin,
                 .posted = trace_->tick(strand)});
  if (entry.count != 0)
    entry.buffer = operation.slices != nullptr ? "slices" : memory_of(operation.data, id).name();
  std::uint64_t& digest = trace_->strands[strand].digest;
  digest = with_operation(digest, operation);
  if (id == max_entries_) throw TooManyOperations{};
  const bool combines = entry.kind == Kind::recv_combine || entry.kind == Kind::combine;
  if (combines && operation.call->element.op == Op::none) {
    throw Fault{"misuse", "the algorithm combines, but the collective has no operator", {id}};
  }
  return id;
}

Memory& Machine::memory_of(Slice slice, EntryId entry) const {
  if (slice.buffer->state == nullptr) throw Fault{"misuse", "freed scratch is used", {entry}};
  return *static_cast<Memory*>(slice.buffer->state);
}

Intervals Machine::read(Slice slice, EntryId entry) const {
  if (slice.count == 0) return {};
  Memory& memory = memory_of(slice, entry);
  memory.lend_to_reader(slice.offset, slice.count, entry);
  return memory.load(slice.offset, slice.count);
}

void Machine::claim(Slice slice, EntryId entry) const {
  if (slice.count != 0) memory_of(slice, entry).lend_to_writer(slice.offset, slice.count, entry);
}

Intervals Machine::read_message(const Operation& operation) const {
  if (operation.slices == nullptr) return read(operation.data, entry_of(operation));
  Intervals content;
  for_each_slice(operation, [&](Slice slice) {
    for (const Interval& run : read(slice, entry_of(operation))) extend(content, run);
  });
  return content;
}

void Machine::claim_message(const Operation& receive) const {
  const EntryId entry = entry_of(receive);
  if (receive.slices == nullptr) return claim(receive.data, entry);
  std::vector<Slice> slices;
  for_each_slice(receive, [&](Slice slice) { slices.push_back(slice); });
  std::ranges::sort(slices, {}, [](Slice slice) {
    return std::pair{reinterpret_cast<std::uintptr_t>(slice.buffer), slice.offset};
  });
  const auto overlap = [](Slice a, Slice b) { return is_same(a, b) || overlaps_in_part(a, b); };
  if (std::ranges::adjacent_find(slices, overlap) != slices.end())
    throw Fault{"misuse", "the slices of a receive overlap", {entry}};
  for (const Slice slice : slices) claim(slice, entry);
}

void Machine::store_message(const Operation& receive, const Intervals& content) const {
  const EntryId entry = entry_of(receive);
  if (receive.slices == nullptr)
    return memory_of(receive.data, entry).store(receive.data.offset, content, entry);
  auto next = content.begin();
  Interval rest;
  for_each_slice(receive, [&](Slice slice) {
    Intervals own;
    for (std::size_t left = slice.count; left > 0; left -= own.back().count) {
      if (rest.count == 0) rest = *next++;
      own.push_back({std::min(left, rest.count), rest.term, rest.element});
      rest.count -= own.back().count;
      rest.element += own.back().count;
    }
    memory_of(slice, entry).store(slice.offset, own, entry);
  });
}

void Machine::apply_local(Operation& operation) {
  const EntryId entry = entry_of(operation);
  const Slice to = operation.data;
  if (to.count == 0 || (operation.kind == Kind::copy && is_same(to, operation.left))) return;
  if (overlaps_in_part(to, operation.left) || overlaps_in_part(to, operation.right)) {
    throw Fault{"misuse", "a source overlaps a part of the destination", {entry}};
  }
  for (const Slice from : {operation.left, operation.right}) {
    if (from.count != 0) trace_->sources.push_back({entry, from.buffer, from.offset});
  }
  Intervals result = read(operation.left, entry);
  if (operation.kind == Kind::combine) {
    result = terms_->combine(result, read(operation.right, entry), entry);
  }
  claim(to, entry);
  memory_of(to, entry).store(to.offset, result, entry);
}

Machine::Queue& Machine::enter_queue(EntryId id) {
  const TraceEntry& entry = trace_->entries[id];
  const Rank rank = trace_->rank_of(id);
  const std::uint64_t from = entry.sends() ? rank : entry.peer;
  const std::uint64_t to = entry.sends() ? entry.peer : rank;
  Queue& queue =
      queues_[(((std::uint64_t{entry.lane} * trace_->ranks()) + from) * trace_->ranks()) + to];
  const EntryId last = std::exchange(entry.sends() ? queue.last_send : queue.last_receive, id);
  if (last != no_entry && !trace_->is_before(trace_->entries[last].posted, entry.posted.strand)) {
    throw Fault{"lane-race",
                fmt::format("two strands of rank {} share a lane, so their messages {} rank {} can "
                            "change places",
                            rank, entry.sends() ? "to" : "from", entry.peer),
                {last, id}};
  }
  return queue;
}

void Machine::deliver(const Message& send, const Message& receive) {
  TraceEntry& sent = trace_->entries[send.entry];
  TraceEntry& received = trace_->entries[receive.entry];
  sent.partner = receive.entry;
  received.partner = send.entry;
  if (sent.count != received.count || carries_word(sent) != carries_word(received)) {
    throw Fault{"size-mismatch",
                fmt::format("rank {} sends {}, but rank {} expects {}", received.peer,
                            content_of(sent), sent.peer, content_of(received)),
                {send.entry, receive.entry}};
  }
  Operation& operation = *receive.operation;
  operation.word = send.word;
  if (carries_word(received)) trace_->words.emplace_back(receive.entry, send.word);
  if (operation.data.count != 0) {
    if (operation.kind == Kind::recv) {
      store_message(operation, send.payload);
    } else {
      const bool local_first = operation.order == Order::local_first;
      const Intervals& left = local_first ? receive.payload : send.payload;
      const Intervals& right = local_first ? send.payload : receive.payload;
      store_message(operation, terms_->combine(left, right, receive.entry));
    }
  }
  finish_(operation);
  if (send.operation != nullptr) finish_(*send.operation);
}

void Machine::post(Operation& operation, StrandId strand, bool buffered) {
  const EntryId entry = record(operation, strand);
  if (operation.is_local()) {
    apply_local(operation);
    finish_(operation);
    return;
  }
  const bool sends = operation.sends();
  Message message{.entry = entry, .operation = &operation, .word = operation.word};
  if (sends || operation.kind == Kind::recv_combine) message.payload = read_message(operation);
  if (!sends) claim_message(operation);
  if (sends && buffered) finish_(*std::exchange(message.operation, nullptr));

  std::list<Message>& waiting = enter_queue(entry).waiting;
  if (waiting.empty() || trace_->entries[waiting.front().entry].sends() == sends) {
    waiting.push_back(std::move(message));
    return;
  }
  deliver(sends ? message : waiting.front(), sends ? waiting.front() : message);
  waiting.pop_front();
}

std::vector<const Machine::Message*> Machine::unmatched() const {
  std::vector<const Message*> messages;
  for (const auto& [key, queue] : queues_) {
    for (const Message& message : queue.waiting) messages.push_back(&message);
  }
  std::ranges::sort(messages, {}, &Message::entry);
  return messages;
}

}  // namespace tutti::verify

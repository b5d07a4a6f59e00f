#include "verify/symbolic/machine.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "verify/symbolic/digest.hpp"

namespace tutti::verify {
namespace {

using Kind = detail::Operation::Kind;

bool is_same(Slice a, Slice b) { return a.buffer == b.buffer && a.offset == b.offset; }

bool overlaps_in_part(Slice a, Slice b) {
  return a.buffer == b.buffer && a.offset != b.offset && a.offset < b.offset + b.count &&
         b.offset < a.offset + a.count;
}

// Room for 64 rings at once on up to 256 ranks, and for 8 on 2,048.
std::size_t max_steps_on(std::size_t ranks) {
  return (std::size_t{1} << 21U) + (256 * ranks * std::min<std::size_t>(ranks, 256));
}

bool carries_word(const Step& step) {
  return step.kind == Kind::send_word || step.kind == Kind::recv_word;
}

std::string content_of(const Step& step) {
  if (carries_word(step)) return "a word";
  return fmt::format("{} element{}", step.count, step.count == 1 ? "" : "s");
}

}  // namespace

Machine::Machine(Trace& trace, Terms& terms, std::function<void(Operation&)> finish)
    : trace_(&trace),
      terms_(&terms),
      finish_(std::move(finish)),
      max_steps_(max_steps_on(trace.ranks())) {}

StepId Machine::record(Operation& operation, StrandId strand) {
  const auto id = static_cast<StepId>(trace_->steps.size());
  operation.progress = id;
  Step& step = trace_->steps.emplace_back(
      Step{.kind = operation.kind,
           .lane = static_cast<std::uint16_t>(operation.tag % Channel::all_lanes),
           .peer = operation.peer,
           .storage = operation.data.buffer,
           .offset = operation.data.offset,
           .count = operation.data.count,
           .site = operation.site,
           .origin = &operation.call->origin,
           .posted = trace_->tick(strand)});
  if (step.count != 0) step.buffer = memory_of(operation.data, id).name();
  std::uint64_t& digest = trace_->strands[strand].digest;
  digest = with_operation(digest, operation);
  if (id == max_steps_) {
    throw Fault{"runaway", fmt::format("there is no end after {} operations", id), {id}};
  }
  const bool combines = step.kind == Kind::recv_combine || step.kind == Kind::combine;
  if (combines && operation.call->element.op == Op::none) {
    throw Fault{"misuse", "it combines, but the collective has no operator", {id}};
  }
  return id;
}

Memory& Machine::memory_of(Slice slice, StepId step) const {
  if (slice.buffer->state == nullptr) throw Fault{"misuse", "freed scratch is used", {step}};
  return *static_cast<Memory*>(slice.buffer->state);
}

Runs Machine::read(Slice slice, StepId step) const {
  if (slice.count == 0) return {};
  Memory& memory = memory_of(slice, step);
  memory.lend_to_reader(slice.offset, slice.count, step);
  return memory.load(slice.offset, slice.count);
}

void Machine::claim(Slice slice, StepId step) const {
  if (slice.count != 0) memory_of(slice, step).lend_to_writer(slice.offset, slice.count, step);
}

void Machine::apply_local(Operation& operation) {
  const StepId step = step_of(operation);
  const Slice to = operation.data;
  if (to.count == 0 || (operation.kind == Kind::copy && is_same(to, operation.left))) return;
  if (overlaps_in_part(to, operation.left) || overlaps_in_part(to, operation.right)) {
    throw Fault{"misuse", "a source overlaps a part of the destination", {step}};
  }
  for (const Slice from : {operation.left, operation.right}) {
    if (from.count != 0) trace_->sources.push_back({step, from.buffer, from.offset});
  }
  Runs result = read(operation.left, step);
  if (operation.kind == Kind::combine) {
    result = terms_->combine(result, read(operation.right, step), step);
  }
  claim(to, step);
  memory_of(to, step).store(to.offset, result, step);
}

Machine::Queue& Machine::enter_queue(StepId id) {
  const Step& step = trace_->steps[id];
  const Rank rank = trace_->rank_of(id);
  const std::uint64_t from = step.sends() ? rank : step.peer;
  const std::uint64_t to = step.sends() ? step.peer : rank;
  Queue& queue =
      queues_[(((std::uint64_t{step.lane} * trace_->ranks()) + from) * trace_->ranks()) + to];
  const StepId last = std::exchange(step.sends() ? queue.last_send : queue.last_receive, id);
  if (last != no_step && !trace_->is_before(trace_->steps[last].posted, step.posted.strand)) {
    throw Fault{"lane-race",
                fmt::format("two strands of rank {} share a lane, so their messages {} rank {} can "
                            "change places",
                            rank, step.sends() ? "to" : "from", step.peer),
                {last, id}};
  }
  return queue;
}

void Machine::deliver(const Message& send, const Message& receive) {
  Step& sent = trace_->steps[send.step];
  Step& received = trace_->steps[receive.step];
  sent.partner = receive.step;
  received.partner = send.step;
  if (sent.count != received.count || carries_word(sent) != carries_word(received)) {
    throw Fault{"size-mismatch",
                fmt::format("rank {} sends {}, but rank {} expects {}", received.peer,
                            content_of(sent), sent.peer, content_of(received)),
                {send.step, receive.step}};
  }
  Operation& operation = *receive.operation;
  operation.word = send.word;
  if (carries_word(received)) trace_->words.emplace_back(receive.step, send.word);
  if (const Slice to = operation.data; to.count != 0) {
    Memory& memory = memory_of(to, receive.step);
    if (operation.kind == Kind::recv) {
      memory.store(to.offset, send.payload, receive.step);
    } else {
      const bool local_first = operation.order == Order::local_first;
      const Runs& left = local_first ? receive.payload : send.payload;
      const Runs& right = local_first ? send.payload : receive.payload;
      memory.store(to.offset, terms_->combine(left, right, receive.step), receive.step);
    }
  }
  finish_(operation);
  if (send.operation != nullptr) finish_(*send.operation);
}

void Machine::post(Operation& operation, StrandId strand, bool buffered) {
  const StepId step = record(operation, strand);
  if (operation.is_local()) {
    apply_local(operation);
    finish_(operation);
    return;
  }
  const bool sends = operation.sends();
  Message message{.step = step, .operation = &operation, .word = operation.word};
  if (sends || operation.kind == Kind::recv_combine) message.payload = read(operation.data, step);
  if (!sends) claim(operation.data, step);
  if (sends && buffered) finish_(*std::exchange(message.operation, nullptr));

  std::list<Message>& waiting = enter_queue(step).waiting;
  if (waiting.empty() || trace_->steps[waiting.front().step].sends() == sends) {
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
  std::ranges::sort(messages, {}, &Message::step);
  return messages;
}

}  // namespace tutti::verify

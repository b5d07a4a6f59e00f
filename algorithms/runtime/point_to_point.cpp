// Messages between two ranks. They match by tag, and take no place in the order of collectives.
#include <fmt/core.h>

#include <tutti/detail/typed_message.hpp>
#include <tutti/error.hpp>

#include "algorithms/runtime/call_report.hpp"
#include "algorithms/runtime/recorded_call.hpp"

namespace tutti {
namespace {

using detail::InFlightCall;
using detail::Operation;

bool is_send(const RawMessage& message) { return message.direction == RawMessage::Direction::send; }

std::span<std::byte> memory_in(const RawMessage& message) {
  return {static_cast<std::byte*>(message.data), message.count * message.element.size};
}

bool overlap(std::span<const std::byte> one, std::span<const std::byte> other) {
  const std::less<> before;
  return before(one.data(), other.data() + other.size()) &&
         before(other.data(), one.data() + one.size());
}

}  // namespace

void detail::Context::check(const RawMessage& message) const {
  const auto refuse = [&](std::string_view why) {
    throw InputError(fmt::format("{}: {}", is_send(message) ? "send" : "recv", why));
  };
  if (message.peer < 0 || message.peer >= group_->size())
    refuse(fmt::format("rank {} is not one of the {} ranks", message.peer, group_->size()));
  if (message.tag < 0) refuse(fmt::format("tag {} is negative", message.tag));
  if (message.count != 0 && message.data == nullptr) refuse("the data is a null pointer");
}

void detail::Context::launch(InFlightCall& in_flight, const RawMessage& message) {
  in_flight.data = {static_cast<std::byte*>(message.data), message.count};
  in_flight.call = {
      .endpoint = message.peer == rank_ ? &session_->loopback() : &session_->endpoint(),
      .element = message.element,
      .group = group_.get(),
      .context = id_,
      .signature = {.count = message.count,
                    .sequence = message.element.label,
                    .root = message.tag,
                    .digest = static_cast<std::uint32_t>(message.element.size),
                    .type = message.element.type,
                    .kind = Signature::Kind::message},
      .may_be_shorter = message.may_be_shorter};
  if (CallReport* report = session_->endpoint().report.get()) {
    report->add(in_flight.call.signature,
                fmt::format("{} rank {}", is_send(message) ? "to" : "from", message.peer));
  }
  session_->launch_message(
      in_flight, {.call = &in_flight.call,
                  .kind = is_send(message) ? Operation::Kind::send : Operation::Kind::recv,
                  .peer = group_->job_rank(message.peer),
                  .tag = message_tag_of(id_, message.tag),
                  .data = in_flight.data.whole()});
}

std::optional<Rank> detail::Context::find_sender(int tag) {
  const Turn turn = take_turn();
  session_->throw_if_failed();
  for (Rank rank = 0; rank < group_->size(); ++rank) {
    if (rank != rank_ && session_->has_unmatched(group_->job_rank(rank), message_tag_of(id_, tag)))
      return rank;
  }
  return std::nullopt;
}

void BasicCommunicator::transfer(const RawMessage& message) const {
  context_->check(message);
  detail::RecordedCall record{*context_};
  record.describe(message);
  const detail::Turn turn = context_->take_turn();
  InFlightCall in_flight;
  context_->launch(in_flight, message);
  context_->session().drive(in_flight, true);
  record.finished();
}

void BasicCommunicator::transfer(RawMessage outgoing, const RawMessage& incoming) const {
  context_->check(outgoing);
  context_->check(incoming);
  detail::RecordedCall record{*context_};
  record.describe(outgoing);
  record.describe(incoming);
  std::vector<std::byte> copy;
  if (const auto memory = memory_in(outgoing); overlap(memory, memory_in(incoming))) {
    copy.assign(memory.begin(), memory.end());
    outgoing.data = copy.data();
  }
  const detail::Turn turn = context_->take_turn();
  InFlightCall out;
  InFlightCall in;
  context_->launch(out, outgoing);
  context_->launch(in, incoming);
  context_->session().drive(in, true);
  context_->session().drive(out, true);
  record.finished();
}

Pending BasicCommunicator::start_transfer(const RawMessage& message) const {
  return detail::start_message(*this, message, {});
}

Pending detail::start_message(const BasicCommunicator& world, const RawMessage& message,
                              std::function<void()> on_completion) {
  Context& context = *world.context();
  context.check(message);
  RecordedCall record{context};
  record.describe(message);
  const Turn turn = context.take_turn();
  auto in_flight = std::make_unique<InFlightCall>();
  in_flight->on_completion = std::move(on_completion);
  context.launch(*in_flight, message);
  record.started(*in_flight);
  return {world.context(), std::move(in_flight)};
}

}  // namespace tutti

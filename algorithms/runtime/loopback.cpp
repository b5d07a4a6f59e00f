#include "algorithms/runtime/loopback.hpp"

#include <tutti/error.hpp>

#include "algorithms/runtime/payload.hpp"

namespace tutti::detail {

void Loopback::post(Operation& operation) {
  if (!operation.sends()) {
    const auto message = std::ranges::find(unexpected_, operation.tag, &Message::tag);
    if (message == unexpected_.end()) return receives_.push_back(&operation);
    deliver(*message, operation);
    unexpected_.erase(message);
    return;
  }
  Message message{operation.tag, operation.call->signature, pack(operation)};
  complete(operation);
  const auto receive = std::ranges::find(receives_, operation.tag, &Operation::tag);
  if (receive == receives_.end()) return unexpected_.push_back(std::move(message));
  deliver(message, **receive);
  receives_.erase(receive);
  resume_ready();
}

void Loopback::deliver(const Message& message, Operation& receive) {
  const Signature& expected = receive.call->signature;
  if (message.signature != expected)
    throw CommunicationError(
        describe_mismatch(receive.peer, expected, receive.peer, message.signature));
  unpack(receive, std::as_bytes(std::span{message.bytes}));
  complete(receive);
}

}  // namespace tutti::detail

#include "algorithms/runtime/loopback.hpp"

#include <tutti/error.hpp>

#include "algorithms/runtime/payload.hpp"

namespace tutti::detail {

void Loopback::post(Operation& operation) {
  if (!operation.sends()) {
    const std::unique_ptr<Message> message = unexpected_.take(operation.tag);
    return message ? deliver(*message, operation) : receives_.push(operation.tag, &operation);
  }
  Message message{operation.call->signature, pack(operation)};
  complete(operation);
  Operation* receive = receives_.take(operation.tag);
  if (receive == nullptr)
    return unexpected_.push(operation.tag, std::make_unique<Message>(std::move(message)));
  deliver(message, *receive);
  resume_ready();
}

void Loopback::deliver(const Message& message, Operation& receive) {
  const Signature& expected = receive.call->signature;
  if (!accept_signature(receive, message.signature))
    throw CommunicationError(
        describe_mismatch(receive.peer, expected, receive.peer, message.signature));
  unpack(receive, std::as_bytes(std::span{message.bytes}));
  complete(receive);
}

}  // namespace tutti::detail

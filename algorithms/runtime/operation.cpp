#include "algorithms/runtime/operation.hpp"

#include <fmt/core.h>

namespace tutti::detail {
namespace {

std::string content_of(const Signature& message) {
  if (message.type == Type::custom)
    return fmt::format("{} elements of {} bytes", message.count, message.digest);
  return fmt::format("{} {}", message.count, name_of(message.type));
}

}  // namespace

std::string describe(const Signature& signature) {
  if (signature.kind == Signature::Kind::protocol)
    return fmt::format("an exchange (call {})", signature.sequence + 1);
  if (signature.is_message())
    return fmt::format("a message of {} (tag {})", content_of(signature), signature.root);
  std::string text{name_of(signature.collective)};
  if (signature.collective != Collective::barrier) {
    text += fmt::format(" of {} {}", signature.count, name_of(signature.type));
  }
  if (reduces(signature.collective)) text += fmt::format(" with {}", name_of(signature.op));
  if (has_root(signature.collective)) text += fmt::format(", root {}", signature.root);
  return fmt::format("{} (call {})", text, signature.sequence + 1);
}

std::string describe_mismatch(std::string_view one, const Signature& ones, std::string_view other,
                              const Signature& others) {
  if (ones.is_message() && content_of(ones) == content_of(others)) {
    return fmt::format(
        "ranks disagree on a message with tag {}: {} and {} both have {}, but differ in type",
        ones.root, one, other, content_of(ones));
  }
  if (ones.is_message()) {
    return fmt::format("ranks disagree on a message with tag {}: {} has {}, but {} has {}",
                       ones.root, one, content_of(ones), other, content_of(others));
  }
  if (describe(ones) == describe(others)) {
    return fmt::format(
        "ranks disagree: {} and {} both call {}, but differ in algorithm or per-rank counts, "
        "or their elements differ in type",
        one, other, describe(ones));
  }
  return fmt::format("ranks disagree: {} calls {}, but {} calls {}", one, describe(ones), other,
                     describe(others));
}

std::string describe_mismatch(Rank one, const Signature& ones, Rank other,
                              const Signature& others) {
  return describe_mismatch(fmt::format("rank {}", one), ones, fmt::format("rank {}", other),
                           others);
}

bool accept_signature(Operation& receive, const Signature& sent) {
  Signature own = receive.call->signature;
  if (receive.call->may_be_shorter && sent.count < own.count) own.count = sent.count;
  if (own != sent) return false;
  if (receive.call->may_be_shorter) receive.data.count = sent.count;
  return true;
}

}  // namespace tutti::detail

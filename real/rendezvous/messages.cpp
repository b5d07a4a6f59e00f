#include "real/rendezvous/messages.hpp"

#include <fmt/core.h>

#include <cstring>
#include <nlohmann/json.hpp>

#include "real/wire/header.hpp"

namespace tutti::real {

using Json = nlohmann::json;

// A record is its context and the three words of its signature.
void to_json(Json& json, const CallRecord& call) {
  const SignatureWords words = words_of(call.signature);
  json = {call.context, words[0], words[1], words[2]};
}

void from_json(const Json& json, CallRecord& call) {
  json.at(0).get_to(call.context);
  SignatureWords words{};
  for (std::size_t i = 0; i < words.size(); ++i) json.at(i + 1).get_to(words[i]);
  call.signature = signature_from(words).value();
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PeerInfo, host, machine, location, addresses, serves, megabits,
                                   cluster, process)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Join, job, rank, size, timeout, info, terms)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RankAssignment, rank)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Roster, session, peers)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Wait, peer, call, closed)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Heartbeat, stalled, waits, recent, lost)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Log, text)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Failure, reason, lost, epoch)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Abort, status, reason)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Leave, linked, recent)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Shrink, links, epoch)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(View, epoch, decider, ranks, ended)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Rejoin, rank, view)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Parting, reason)

namespace {

using Length = std::uint32_t;

// The library would cast one to an integer field unchecked. Only the two times may be fractions.
bool has_stray_fraction(const Json& json) {
  for (std::vector<const Json*> unseen{&json}; !unseen.empty();) {
    const Json& value = *unseen.back();
    unseen.pop_back();
    if (value.is_number_float()) return true;
    if (!value.is_structured()) continue;
    for (auto item = value.begin(); item != value.end(); ++item) {
      const bool is_time =
          value.is_object() && (item.key() == "timeout" || item.key() == "stalled");
      if (!is_time) unseen.push_back(&*item);
    }
  }
  return false;
}

template <std::size_t Kind = 0>
std::optional<Message> read_kind(std::size_t kind, const Json& body) {
  if constexpr (Kind == std::variant_size_v<Message>) {
    return std::nullopt;
  } else {
    if (kind == Kind) return body.get<std::variant_alternative_t<Kind, Message>>();
    return read_kind<Kind + 1>(kind, body);
  }
}

}  // namespace

std::string silence_of(std::string_view name, Seconds timeout) {
  return fmt::format("{} has been silent for {}: it is frozen, or its link is cut", name,
                     to_string(timeout));
}

std::string encode(const Message& message) {
  const Json body = std::visit([](const auto& content) { return Json(content); }, message);
  return Json::array({message.index(), body}).dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::optional<Message> decode_message(std::string_view text) {
  try {
    const Json json = Json::parse(text);
    if (has_stray_fraction(json)) return std::nullopt;
    return read_kind(json.at(0).get<std::size_t>(), json.at(1));
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

SharedBytes with_length(const Message& message) {
  const std::string text = encode(message);
  const auto length = static_cast<Length>(text.size());
  return std::make_shared<const std::string>(
      std::string(reinterpret_cast<const char*>(&length), sizeof length) + text);
}

void receive_messages(const StreamPtr& stream, std::function<void(std::optional<Message>)> handle) {
  stream->read(sizeof(Length),
               [stream, handle = std::move(handle)](const std::optional<std::string>& prefix) {
                 Length length = 0;
                 if (prefix) std::memcpy(&length, prefix->data(), sizeof length);
                 if (length == 0 || length > max_control_message_size) return handle(std::nullopt);
                 stream->read(length, [stream, handle](const std::optional<std::string>& text) {
                   std::optional<Message> message = text ? decode_message(*text) : std::nullopt;
                   if (message) receive_messages(stream, handle);
                   handle(std::move(message));
                 });
               });
}

}  // namespace tutti::real

#include "real/net/handshake.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <tutti/error.hpp>

#include "real/net/owner.hpp"

namespace tutti::real {
namespace {

using Text = const std::optional<std::string>&;

constexpr Seconds time_to_prove{30};
static_assert(std::has_unique_object_representations_v<Hello>);

Problem judge_user(Stream& stream, const Credentials& credentials) {
  if (!credentials.same_user_only) return {};
  const std::optional<uid_t> owner = owner_of_far_end(stream.socket());
  if (!owner) return {Problem::Kind::unknown_user};
  return {*owner == geteuid() ? Problem::Kind::none : Problem::Kind::other_user};
}

void introduce(const StreamPtr& stream, const ConnectionRequest& request, const Connected& then) {
  if (const Problem problem = stream->problem()) return then(nullptr, problem);
  if (const Problem problem = judge_user(*stream, request.credentials))
    return then(nullptr, problem);
  stream->write(std::string(reinterpret_cast<const char*>(&request.hello), sizeof request.hello));
  stream->read(1, [stream, then](Text answer) {
    const Problem problem =
        answer ? Problem{static_cast<Problem::Kind>(answer->front())} : stream->problem();
    stream->close_after(std::nullopt);
    then(problem ? nullptr : stream, problem);
  });
}

}  // namespace

void open_connection(Loop& loop, const ConnectionRequest& request, Connected then) {
  loop.dial(request.address, request.from, request.limit,
            [request, then = std::move(then)](const StreamPtr& stream, Problem problem) {
              if (problem) return then(nullptr, problem);
              stream->secure(Tls::Role::client, request.credentials.token,
                             request.credentials.purpose,
                             [=] { introduce(stream, request, then); });
            });
}

void accept_connection(const StreamPtr& stream, const Credentials& credentials,
                       std::function<void(Hello, Problem)> then) {
  stream->close_after(time_to_prove);
  // The client's user can be looked up only while it is connected. The refusal follows the
  // handshake, so that the client learns the reason.
  const Problem user = judge_user(*stream, credentials);
  const auto on_hello = [stream, user, then = std::move(then)](Text text) {
    Hello hello;
    if (!text) return then(hello, stream->problem());
    std::memcpy(&hello, text->data(), sizeof hello);
    const Problem problem =
        hello.version == protocol_version ? user : Problem{Problem::Kind::other_version};
    stream->close_after(std::nullopt);
    stream->write(std::string(1, static_cast<char>(problem.kind)), [=] { then(hello, problem); });
  };
  stream->secure(Tls::Role::server, credentials.token, credentials.purpose,
                 [stream, on_hello] { stream->read(sizeof(Hello), on_hello); });
}

std::string random_token() {
  std::array<unsigned char, 16> bytes{};
  if (getentropy(bytes.data(), bytes.size()) != 0)
    throw Error("the kernel gives no random bytes: " + last_system_error());
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

}  // namespace tutti::real

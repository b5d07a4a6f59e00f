#include "real/net/tls.hpp"

#include <gmock/gmock.h>
#include <sys/socket.h>

namespace tutti::test {
namespace {

using real::Problem;
using real::Tls;

/// Two ends that have tried to shake hands, with a new key after every third record.
struct TlsPair {
  TlsPair(std::string_view token, std::string_view purpose)
      : client(sockets[0].get(), Tls::Role::client, "token", "purpose", 3),
        server(sockets[1].get(), Tls::Role::server, token, purpose, 3) {
    for (int flight = 0; flight < 2; ++flight) {
      client.shake();
      server.shake();
    }
  }

  static std::array<real::Descriptor, 2> connected() {
    std::array<int, 2> ends{};
    EXPECT_EQ(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data()), 0);
    return {real::Descriptor{ends[0]}, real::Descriptor{ends[1]}};
  }

  void say(std::string_view text) {
    client.seal(std::as_bytes(std::span{text}));
    client.flush();
  }
  std::string hear() {
    std::string text(100, ' ');
    return text.substr(0, server.read(std::as_writable_bytes(std::span{text})));
  }
  /// What is on its way, which stays there.
  std::string on_the_wire() const {
    std::string bytes(1000, ' ');
    return bytes.substr(0, recv(sockets[1].get(), bytes.data(), bytes.size(), MSG_PEEK));
  }

  std::array<real::Descriptor, 2> sockets = connected();
  Tls client;
  Tls server;
};

TEST(Tls, BothEndsNeedTheSameTokenAndPurpose) {
  for (const auto& [token, purpose] :
       {std::pair{"other", "purpose"}, {"token", "other"}, {"", "purpose"}}) {
    const TlsPair pair{token, purpose};
    EXPECT_EQ(pair.client.problem().kind, Problem::Kind::wrong_token);
    EXPECT_EQ(pair.server.problem().kind, Problem::Kind::wrong_token);
  }
}

TEST(Tls, KeysAreRenewedWithoutLosingAByte) {
  TlsPair pair{"token", "purpose"};
  pair.server.read_ahead();
  int renewals = 0;
  for (int i = 10; i < 50; ++i) {
    pair.say(std::to_string(i));
    // A record adds 22 bytes, and a renewal is a record of its own.
    renewals += pair.on_the_wire().size() > 2 + 22 ? 1 : 0;
    EXPECT_EQ(pair.hear(), std::to_string(i));
  }
  EXPECT_EQ(renewals, 10);
}

TEST(Tls, NothingIsReadAfterAReplayedRecord) {
  TlsPair pair{"token", "purpose"};
  pair.say("pay 100");
  const std::string record = pair.on_the_wire();
  send(pair.sockets[0].get(), record.data(), record.size(), 0);
  pair.say("thanks");
  EXPECT_EQ(pair.hear(), "pay 100");
  EXPECT_EQ(pair.hear() + pair.hear(), "");
  EXPECT_EQ(pair.server.problem().kind, Problem::Kind::altered);
}

}  // namespace
}  // namespace tutti::test

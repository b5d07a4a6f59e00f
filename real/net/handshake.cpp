#include "real/net/handshake.hpp"

#include <sodium.h>

#include <array>
#include <cstring>
#include <tutti/error.hpp>

#include "real/net/owner.hpp"

namespace tutti::real {
namespace {

using Result = Handshake::Result;

constexpr std::string_view magic = "\x89tutti\n";
/// Covers this handshake, the rendezvous's messages and the frames between ranks.
constexpr char protocol_version = 2;
constexpr std::size_t rank_offset = magic.size() + 1;
constexpr std::size_t nonce_size = 20;
constexpr std::size_t greeting_size = rank_offset + sizeof(Rank) + nonce_size;
constexpr std::size_t proof_size = crypto_auth_BYTES;
constexpr Seconds time_to_prove{30};

const unsigned char* bytes_of(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

std::string random_bytes(std::size_t count) {
  static const bool ready = sodium_init() >= 0;
  if (!ready) throw Error("libsodium cannot start");
  std::string bytes(count, '\0');
  randombytes_buf(bytes.data(), count);
  return bytes;
}

std::string greeting(Rank rank) {
  std::string text = std::string{magic} + protocol_version;
  text.append(reinterpret_cast<const char*>(&rank), sizeof rank);
  return text + random_bytes(nonce_size);
}

Result judge_greeting(const std::optional<std::string>& text) {
  if (!text) return Result::closed;
  if (!text->starts_with(magic)) return Result::other_program;
  return (*text)[magic.size()] == protocol_version ? Result::proved : Result::other_version;
}

Result judge_user(Stream& stream, const Credentials& credentials) {
  if (!credentials.same_user_only) return Result::proved;
  const std::optional<uid_t> owner = owner_of_far_end(stream.socket());
  if (!owner) return Result::unknown_user;
  return *owner == geteuid() ? Result::proved : Result::other_user;
}

struct Proofs {
  Proofs(const Credentials& credentials, const std::string& greetings) {
    std::array<unsigned char, crypto_auth_KEYBYTES> key{};
    crypto_generichash(key.data(), key.size(), bytes_of(credentials.token),
                       credentials.token.size(), nullptr, 0);
    const auto sign = [&](const std::string& role) {
      const std::string text = role + credentials.purpose + greetings;
      std::string proof(proof_size, '\0');
      crypto_auth(reinterpret_cast<unsigned char*>(proof.data()), bytes_of(text), text.size(),
                  key.data());
      return proof;
    };
    caller = sign("caller");
    called = sign("called");
  }

  std::string caller;
  std::string called;
};

Result judge_proof(const std::optional<std::string>& proof, const std::string& expected) {
  if (!proof) return Result::closed;
  const bool same = sodium_memcmp(proof->data(), expected.data(), proof_size) == 0;
  return same ? Result::proved : Result::wrong_token;
}

}  // namespace

std::string_view Handshake::problem() const {
  switch (result) {
    case Result::proved: return "";
    case Result::closed: return "the other end did not answer";
    case Result::other_program: return "the other end is some other program";
    case Result::other_version: return "the other end speaks another version of tutti's protocol";
    case Result::wrong_token: return "the other end has another token (TUTTI_TOKEN)";
    case Result::other_user:
      return "the other end belongs to another user; users who share a job need a TUTTI_TOKEN";
    case Result::unknown_user:
      return "the kernel does not say which user the other end belongs to, so the job needs a "
             "TUTTI_TOKEN";
  }
  return "";
}

void shake_as_caller(const StreamPtr& stream, Credentials credentials, Rank rank, Shaken then) {
  const std::string mine = greeting(rank);
  stream->write(mine);
  stream->read(greeting_size, [stream, mine, rank, credentials = std::move(credentials),
                               then = std::move(then)](const std::optional<std::string>& theirs) {
    Result result = judge_greeting(theirs);
    if (result == Result::proved) result = judge_user(*stream, credentials);
    if (result != Result::proved) return then({result, rank});
    const Proofs proofs{credentials, mine + *theirs};
    stream->write(proofs.caller);
    stream->read(proof_size, [stream, proofs, rank, then](const std::optional<std::string>& proof) {
      stream->close_after(std::nullopt);
      then({judge_proof(proof, proofs.called), rank});
    });
  });
}

void shake_as_called(const StreamPtr& stream, Credentials credentials, Shaken then) {
  stream->close_after(time_to_prove);
  stream->read(greeting_size, [stream, credentials = std::move(credentials),
                               then = std::move(then)](const std::optional<std::string>& theirs) {
    const Result greeted = judge_greeting(theirs);
    // The caller can be looked up only while it waits. It is refused last, so that it learns why.
    const Result user = judge_user(*stream, credentials);
    const std::string mine = greeting(-1);
    if (greeted == Result::proved || greeted == Result::other_version) stream->write(mine);
    if (greeted != Result::proved) return then({greeted});
    Rank caller = -1;
    std::memcpy(&caller, &(*theirs)[rank_offset], sizeof caller);
    const Proofs proofs{credentials, *theirs + mine};
    stream->read(proof_size, [=](const std::optional<std::string>& proof) {
      const Handshake outcome{user == Result::proved ? judge_proof(proof, proofs.caller) : user,
                              caller};
      stream->close_after(std::nullopt);
      stream->write(outcome ? proofs.called : std::string(proof_size, '\0'),
                    [outcome, then] { then(outcome); });
    });
  });
}

std::string random_token() {
  const std::string bytes = random_bytes(16);
  std::array<char, 33> hex{};
  return sodium_bin2hex(hex.data(), hex.size(), bytes_of(bytes), bytes.size());
}

}  // namespace tutti::real

#include "real/net/tls.hpp"

#include <openssl/err.h>
#include <openssl/hmac.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

#include <algorithm>
#include <tutti/error.hpp>

namespace tutti::real {
namespace {

constexpr std::string_view key_identity = "tutti";
/// A system call for each record would cost as much as decrypting it.
constexpr std::size_t read_buffer_size = 128 << 10;

void require_of_openssl(bool worked) {
  if (worked) return;
  const char* reason = ERR_reason_error_string(ERR_peek_error());
  ERR_clear_error();
  throw CommunicationError(std::string{"OpenSSL cannot provide TLS 1.3: "} +
                           (reason != nullptr ? reason : "it gives no reason"));
}

}  // namespace

struct Tls::Callbacks {
  static Tls& of(BIO* bio) { return *static_cast<Tls*>(BIO_get_data(bio)); }

  static int read(BIO* bio, char* room, int size) {
    Tls& tls = of(bio);
    BIO_clear_retry_flags(bio);
    const ssize_t got = ::recv(tls.socket_, room, static_cast<std::size_t>(size), MSG_DONTWAIT);
    if (got > 0) return static_cast<int>(got);
    if (const Problem problem = Problem::of_receive(got)) {
      tls.problem_ = problem;
    } else {
      tls.socket_is_empty_ = true;
      BIO_set_retry_read(bio);
    }
    return -1;
  }

  // Records are collected, so that one system call sends many.
  static int write(BIO* bio, const char* bytes, int size) {
    of(bio).sealed_.insert(of(bio).sealed_.end(), bytes, bytes + size);
    return size;
  }

  static long control(BIO* /*bio*/, int command, long /*number*/, void* /*pointer*/) {
    return command == BIO_CTRL_FLUSH ? 1 : 0;
  }

  static unsigned give_key(SSL* session, const char* /*identity*/, unsigned char* key,
                           unsigned /*room*/) {
    const Tls& tls = of(SSL_get_rbio(session));
    return static_cast<unsigned>(std::ranges::copy(tls.key_, key).out - key);
  }

  static unsigned name_key(SSL* session, const char* /*hint*/, char* identity,
                           unsigned /*identity_room*/, unsigned char* key, unsigned room) {
    *std::ranges::copy(key_identity, identity).out = '\0';
    return give_key(session, identity, key, room);
  }

  static BIO_METHOD* make_method() {
    BIO_METHOD* method = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "tutti");
    require_of_openssl(method != nullptr);
    BIO_meth_set_read(method, read);
    BIO_meth_set_write(method, write);
    BIO_meth_set_ctrl(method, control);
    return method;
  }

  static SSL_CTX* make_context() {
    // Ranks leave their jobs during exit, and need OpenSSL for that.
    OPENSSL_init_ssl(OPENSSL_INIT_NO_ATEXIT, nullptr);
    SSL_CTX* context = SSL_CTX_new(TLS_method());
    require_of_openssl(context != nullptr &&
                       SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION) == 1 &&
                       SSL_CTX_set_ciphersuites(context, "TLS_AES_128_GCM_SHA256") == 1);
    SSL_CTX_set_psk_client_callback(context, name_key);
    SSL_CTX_set_psk_server_callback(context, give_key);
    SSL_CTX_set_num_tickets(context, 0);
    SSL_CTX_clear_options(context, SSL_OP_ENABLE_MIDDLEBOX_COMPAT);
    SSL_CTX_set_default_read_buffer_len(context, read_buffer_size);
    return context;
  }

  static SSL_CTX* context() {
    static SSL_CTX* const made = make_context();
    return made;
  }
};

void Tls::prepare() { Callbacks::context(); }

Tls::Tls(int socket, Role role, std::string_view token, std::string_view purpose,
         std::uint64_t records_per_key)
    : socket_(socket), records_per_key_(records_per_key) {
  static const BIO_METHOD* const method = Callbacks::make_method();
  require_of_openssl(HMAC(EVP_sha256(), purpose.data(), static_cast<int>(purpose.size()),
                          reinterpret_cast<const unsigned char*>(token.data()), token.size(),
                          key_.data(), nullptr) != nullptr);
  session_ = SSL_new(Callbacks::context());
  BIO* bio = BIO_new(method);
  require_of_openssl(session_ != nullptr && bio != nullptr);
  BIO_set_data(bio, this);
  BIO_set_init(bio, 1);
  SSL_set_bio(session_, bio, bio);
  // The server has no certificate and the client trusts none, so only the key authenticates them.
  if (role == Role::client) SSL_set_verify(session_, SSL_VERIFY_PEER, nullptr);
  role == Role::client ? SSL_set_connect_state(session_) : SSL_set_accept_state(session_);
}

Tls::~Tls() { SSL_free(session_); }

// Each flight of the handshake fits into the empty socket.
bool Tls::shake() {
  socket_is_empty_ = false;
  const bool is_done = SSL_do_handshake(session_) == 1;
  if (!is_done && !socket_is_empty_) note_failure(/*in_handshake=*/true);
  flush();
  return is_done || problem_;
}

void Tls::note_failure(bool in_handshake) {
  const int reason = ERR_GET_REASON(ERR_peek_error());
  ERR_clear_error();
  if (problem_) return;
  // The server finds that the key differs. OpenSSL 3.2 changed the alert that it then sends.
  const bool keys_differ = reason == SSL_R_BINDER_DOES_NOT_VERIFY ||
                           reason == SSL_R_SSLV3_ALERT_ILLEGAL_PARAMETER ||
                           reason == SSL_R_TLSV1_ALERT_DECRYPT_ERROR;
  using enum Problem::Kind;
  problem_.kind = !in_handshake ? altered : keys_differ ? wrong_token : other_program;
}

std::size_t Tls::read(std::span<std::byte> room) {
  if (problem_) return 0;
  socket_is_empty_ = false;
  std::size_t size = 0;
  if (SSL_read_ex(session_, room.data(), room.size(), &size) == 1) return size;
  if (!socket_is_empty_) note_failure(/*in_handshake=*/false);
  return 0;
}

void Tls::read_ahead() { SSL_set_read_ahead(session_, 1); }

void Tls::seal(std::span<const std::byte> bytes) {
  if (bytes.empty() || problem_) return;
  records_ += 1 + (bytes.size() / record_size);
  if (records_ > records_per_key_) {
    SSL_key_update(session_, SSL_KEY_UPDATE_NOT_REQUESTED);
    records_ = 0;
  }
  std::size_t size = 0;
  if (SSL_write_ex(session_, bytes.data(), bytes.size(), &size) != 1)
    note_failure(/*in_handshake=*/false);
}

Tls::Flush Tls::flush() {
  if (!sealed_.empty()) {
    const ssize_t sent =
        ::send(socket_, &sealed_[flushed_], sealed_.size() - flushed_, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent < 0) return errno == EAGAIN || errno == EINTR ? Flush::waiting : Flush::failed;
    flushed_ += static_cast<std::size_t>(sent);
    if (flushed_ < sealed_.size()) return Flush::waiting;
    sealed_.clear();
    flushed_ = 0;
  }
  return problem_ ? Flush::failed : Flush::done;
}

}  // namespace tutti::real

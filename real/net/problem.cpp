#include "real/net/problem.hpp"

#include "real/net/descriptor.hpp"

namespace tutti::real {

Problem Problem::of_receive(ssize_t result) {
  if (result == 0) return {Kind::closed};
  return errno == EAGAIN || errno == EINTR ? Problem{} : from_errno(errno);
}

bool Problem::is_hang_up() const {
  return kind == Kind::closed || error == ECONNRESET || error == EPIPE || error == ECONNREFUSED;
}

std::string Problem::text() const {
  switch (kind) {
    case Kind::none: return "";
    case Kind::closed: return "the connection was closed";
    case Kind::system: return error == ETIMEDOUT ? "no answer" : system_error_text(error);
    case Kind::altered: return "bytes were changed, replayed or removed on their way";
    case Kind::other_program: return "the other end is some other program";
    case Kind::other_version: return "the other end speaks another version of tutti's protocol";
    case Kind::wrong_token: return "the other end has another token (TUTTI_TOKEN)";
    case Kind::other_user:
      return "the other end belongs to another user; users who share a job need a TUTTI_TOKEN";
    case Kind::unknown_user:
      return "the kernel does not say which user the other end belongs to, so the job needs a "
             "TUTTI_TOKEN";
  }
  return "";
}

}  // namespace tutti::real

#include "real/shm/segment.hpp"

#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <array>
#include <cstring>
#include <tutti/error.hpp>

namespace tutti::real {
namespace {

/// A message of one byte, with room for a file descriptor.
struct Envelope {
  Envelope() {
    message.msg_iov = &part;
    message.msg_iovlen = 1;
    message.msg_control = control.data();
    message.msg_controllen = control.size();
  }

  char byte = 0;
  iovec part{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr message{};
};

[[noreturn]] void throw_unshared(const std::string& why) {
  throw CommunicationError("cannot share memory: " + why + "; TUTTI_TRANSPORT=tcp needs none");
}

}  // namespace

Segment::~Segment() {
  if (data_ != nullptr) munmap(data_, size_);
}

void Segment::map(const Descriptor& file) {
  void* memory = mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (memory == MAP_FAILED) throw_unshared(last_system_error());
  data_ = static_cast<std::byte*>(memory);
}

Descriptor Segment::create(const std::string& label) {
  Descriptor file{memfd_create(label.c_str(), MFD_CLOEXEC)};
  if (!file || ftruncate(file.get(), static_cast<off_t>(size_)) != 0) {
    throw_unshared(last_system_error());
  }
  map(file);
  return file;
}

void Segment::create_and_send(int socket) {
  const Descriptor file = create("tutti");
  Envelope envelope;
  cmsghdr* rights = CMSG_FIRSTHDR(&envelope.message);
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  rights->cmsg_len = CMSG_LEN(sizeof(int));
  const int number = file.get();
  std::memcpy(CMSG_DATA(rights), &number, sizeof number);
  // If the other process has gone, the link finds the socket closed.
  if (sendmsg(socket, &envelope.message, MSG_NOSIGNAL) < 0 && errno != EPIPE) {
    throw_unshared(last_system_error());
  }
}

bool Segment::try_receive(int socket) {
  Envelope envelope;
  const ssize_t size = recvmsg(socket, &envelope.message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
  if (size <= 0) return size < 0 && (errno == EAGAIN || errno == EINTR);
  const cmsghdr* rights = CMSG_FIRSTHDR(&envelope.message);
  if (rights == nullptr || rights->cmsg_type != SCM_RIGHTS) throw_unshared("too many open files");
  int number = -1;
  std::memcpy(&number, CMSG_DATA(rights), sizeof number);
  const Descriptor file{number};
  struct stat status{};
  if (fstat(number, &status) != 0 || static_cast<std::size_t>(status.st_size) != size_) {
    throw_unshared("the other rank sent a segment of another size");
  }
  map(file);
  return true;
}

}  // namespace tutti::real

#include "real/net/fork_guard.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include <map>
#include <mutex>

namespace tutti::real {
namespace {

struct GuardedSockets {
  std::mutex mutex;
  std::map<int, ino_t> inodes;  // by descriptor, which may since have become another file's
};

GuardedSockets& guarded_sockets() {
  static auto& sockets = *new GuardedSockets;
  return sockets;
}

ino_t inode_of_socket(int descriptor) {
  struct stat status{};
  return fstat(descriptor, &status) == 0 && S_ISSOCK(status.st_mode) ? status.st_ino : 0;
}

// Their numbers stay taken, since the objects that own them may still close them.
void replace_in_child() {
  for (const auto& [descriptor, inode] : guarded_sockets().inodes) {
    if (inode_of_socket(descriptor) != inode) continue;
    close(descriptor);
    const int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (nothing == descriptor) continue;
    dup3(nothing, descriptor, O_CLOEXEC);
    close(nothing);
  }
  guarded_sockets().mutex.unlock();
}

}  // namespace

void keep_from_children(int socket) {
  [[maybe_unused]] static const int registered =
      pthread_atfork([] { guarded_sockets().mutex.lock(); },
                     [] { guarded_sockets().mutex.unlock(); }, replace_in_child);
  const std::scoped_lock lock{guarded_sockets().mutex};
  if (const ino_t inode = inode_of_socket(socket); inode != 0)
    guarded_sockets().inodes[socket] = inode;
}

}  // namespace tutti::real

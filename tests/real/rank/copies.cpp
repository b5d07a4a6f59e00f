// Counts this process's single copies. With REFUSE_COPIES=read, write or later (reads, from the
// second on), they fail as a container's kernel makes them. The library's calls bind to these.
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <string_view>

#include "tests/real/rank/scripts.hpp"

namespace {

std::atomic<std::size_t> bytes_copied;

ssize_t copy_unless_refused(long call, pid_t process, const iovec* local, const iovec* remote) {
  static const char* const setting = std::getenv("REFUSE_COPIES");
  const std::string_view refused = setting != nullptr ? setting : "";
  if (call == SYS_process_vm_writev
          ? refused == "write"
          : refused == "read" || (refused == "later" && bytes_copied > 0)) {
    errno = EPERM;
    return -1;
  }
  const ssize_t size = syscall(call, process, local, 1UL, remote, 1UL, 0UL);
  if (size > 0) bytes_copied += size;
  return size;
}

}  // namespace

std::size_t tutti::test::single_copied_bytes() { return bytes_copied; }

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" ssize_t process_vm_readv(pid_t process, const iovec* local, unsigned long /*one*/,
                                    const iovec* remote, unsigned long /*one*/,
                                    unsigned long /*flags*/) noexcept {
  return copy_unless_refused(SYS_process_vm_readv, process, local, remote);
}

extern "C" ssize_t process_vm_writev(pid_t process, const iovec* local, unsigned long /*one*/,
                                     const iovec* remote, unsigned long /*one*/,
                                     unsigned long /*flags*/) noexcept {
  return copy_unless_refused(SYS_process_vm_writev, process, local, remote);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

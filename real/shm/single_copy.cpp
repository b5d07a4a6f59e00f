#include "real/shm/single_copy.hpp"

#include <chrono>
#include <thread>

namespace tutti::real {
namespace {

using Chunks = SingleCopy::Chunks;
static_assert(std::atomic<Chunks>::is_always_lock_free);

/// Long messages are cut, so that other work gets its turn.
constexpr std::uint64_t max_chunk_size = std::uint64_t{1} << 20;

iovec chunk_of(const SingleCopy::Shared& message, std::uint64_t address, std::uint32_t index) {
  const std::uint64_t offset = index * message.chunk_size;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): it may be another process's address
  return {reinterpret_cast<void*>(address + offset),
          std::min(message.chunk_size, message.size - offset)};
}

}  // namespace

SingleCopy::SingleCopy(Shared& mine, Shared& theirs, pid_t peer)
    : mine_(mine), theirs_(theirs), peer_(peer), enabled_(peer > 0) {
  if (!enabled_) mine_.refuses = true;
}

Link::Pull SingleCopy::pull(std::span<std::byte> to, std::uint64_t address, bool sender_is_busy) {
  if (!pulling_) {
    if (mine_.refuses.load(std::memory_order_relaxed)) return Link::Pull::refused;
    pulling_ = true;
    mine_.from = address;
    mine_.to = reinterpret_cast<std::uintptr_t>(to.data());
    mine_.size = to.size();
    mine_.chunk_size = std::min(sender_is_busy ? to.size() : (to.size() + 1) / 2, max_chunk_size);
    const std::uint64_t count = ((to.size() - 1) / mine_.chunk_size) + 1;
    mine_.chunks.store({0, static_cast<std::uint32_t>(count) & INT32_MAX, 0},
                       std::memory_order_release);
  }
  Chunks left = mine_.chunks.load(std::memory_order_acquire);
  if (left.front < left.back) {
    Chunks after = left;
    // After a refusal the rest is only claimed, so that the sender stops too.
    const bool refused = mine_.refuses.load(std::memory_order_relaxed);
    after.front = refused ? left.back : left.front + 1;
    if (!mine_.chunks.compare_exchange_strong(left, after) || refused) return Link::Pull::moved;
    const iovec local = chunk_of(mine_, mine_.to, left.front);
    const iovec remote = chunk_of(mine_, address, left.front);
    if (process_vm_readv(peer_, &local, 1, &remote, 1, 0) != static_cast<ssize_t>(local.iov_len))
      mine_.refuses = true;
    return Link::Pull::moved;
  }
  // A sender that has failed may have reused its buffer. The job's failure ends this wait.
  if (left.sender_writes != 0 || theirs_.stopped) return Link::Pull::waiting;
  pulling_ = false;
  return mine_.refuses.load(std::memory_order_relaxed) ? Link::Pull::refused : Link::Pull::done;
}

bool SingleCopy::help() {
  Chunks left = theirs_.chunks.load(std::memory_order_relaxed);
  // The receiver is about to take the first chunk.
  if (!may_write_ || std::max(left.front, 1U) >= left.back) return false;
  Chunks claimed = left;
  --claimed.back;
  claimed.sender_writes = 1;
  if (!theirs_.chunks.compare_exchange_strong(left, claimed)) return true;
  may_write_ = write_chunk(claimed.back);
  for (Chunks now = claimed;;) {
    Chunks after = now;
    after.sender_writes = 0;
    if (!may_write_) ++after.back;
    if (theirs_.chunks.compare_exchange_weak(now, after)) return true;
  }
}

bool SingleCopy::write_chunk(std::uint32_t index) {
  const iovec local = chunk_of(theirs_, theirs_.from, index);
  theirs_.target.iov_base = chunk_of(theirs_, theirs_.to, index).iov_base;
  std::atomic_ref{theirs_.target.iov_len} = local.iov_len;
  return !theirs_.stopped && process_vm_writev(peer_, &local, 1, &theirs_.target, 1, 0) ==
                                 static_cast<ssize_t>(local.iov_len);
}

// Unlike a signal, this also finds a process that its parent has not yet waited for.
bool SingleCopy::peer_has_ended() const {
  std::byte byte{};
  const iovec local{&byte, 1};
  const iovec remote = chunk_of(mine_, mine_.from, 0);
  return process_vm_readv(peer_, &local, 1, &remote, 1, 0) < 0 && errno == ESRCH;
}

void SingleCopy::stop() noexcept {
  using namespace std::chrono_literals;
  if (detail::fork_depth() != fork_depth_ || mine_.stopped.exchange(true)) return;
  std::atomic_ref{mine_.target.iov_len} = 0;
  // A write that is in the kernel takes microseconds. A frozen sender never clears its flag.
  const auto give_up = std::chrono::steady_clock::now() + 500ms;
  while (mine_.chunks.load().sender_writes != 0 && !peer_has_ended() &&
         std::chrono::steady_clock::now() < give_up)
    std::this_thread::sleep_for(50us);
}

}  // namespace tutti::real

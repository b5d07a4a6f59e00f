// Links through shared memory: a ring of slots each way. A local socket carries the segment, wakes
// a sleeping rank, and closes when a rank dies.
#include "real/shm/shm.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <optional>

#include "real/job/transport.hpp"
#include "real/net/handshake.hpp"
#include "real/shm/buffers.hpp"
#include "real/shm/segment.hpp"
#include "real/shm/single_copy.hpp"

namespace tutti::real {
namespace {

/// Processors fetch cache lines in pairs, so what two ranks write stays this far apart.
constexpr std::size_t line_pair = 128;
constexpr std::size_t line = 64;
constexpr std::size_t slots = 32;
/// Telling the writer of each slot that was read would send a cache line to and fro each time.
constexpr std::uint32_t slots_per_release = 8;
/// How far ahead a slot is fetched: a trip between cores can take as long as that many tiny calls.
constexpr std::uint32_t slots_ahead = 3;
constexpr std::size_t max_prefetch = 4096;

/// Holds a tiny frame whole. Of a longer one it holds the head, and names the buffer with the body.
struct alignas(line_pair) Slot {
  struct Stamp {
    std::uint16_t turn;  ///< counts the writer's slots from 1, so that the reader sees a new one
    std::uint8_t inline_size;
    Buffers::Index buffer;
    std::uint32_t body_size;
  };

  std::atomic<Stamp> stamp;
  std::array<std::byte, line_pair - sizeof(Stamp)> bytes;
};
static_assert(sizeof(Slot) == line_pair && std::atomic<Slot::Stamp>::is_always_lock_free);

/// Whether a frame reaches into its slot's second line. The next frame is likely to do the same.
bool is_wide(std::size_t inline_size) { return sizeof(Slot::Stamp) + inline_size > line; }

/// All that one rank writes, but for buffers.
struct Side {
  alignas(line_pair) std::atomic<std::uint32_t> released;  ///< how many slots it has read
  alignas(line_pair) Buffers::Gifts gifts;
  alignas(line_pair) std::atomic<bool> asleep;
  alignas(line_pair) SingleCopy::Shared single_copy;
  std::array<Slot, slots> ring;
};

/// Larger jobs get smaller buffers, so that a rank that talks to all still maps a few MiB.
std::size_t body_capacity(Rank ranks) {
  const std::size_t share = (std::size_t{4} << 20) / slots / static_cast<std::size_t>(ranks);
  return std::clamp<std::size_t>(std::bit_floor(share), 1 << 10, 32 << 10);
}

/// Takes a cache line from the other core now, so that the next write need not wait for it.
void own_ahead(const void* address) {
#if defined(__x86_64__)
  asm volatile("prefetchw (%0)" : : "r"(address));
#else
  __builtin_prefetch(address, 1);
#endif
}

class ShmLink final : public Link {
 public:
  /// The memory comes over `socket`, unless it is given.
  ShmLink(Descriptor socket, std::byte* memory, bool first, Rank ranks, pid_t peer)
      : socket_(std::move(socket)),
        first_(first),
        peer_(peer),
        capacity_(body_capacity(ranks)),
        segment_(shm_link_size(ranks)),
        memory_(memory),
        buffers_(first) {
    if (memory == nullptr && first) segment_.create_and_send(socket_.get());
    attach();
  }

  std::size_t write(ByteView head, ByteView body) override {
    const std::size_t total = head.size() + body.size();
    if (total > sizeof(Slot::bytes)) return write_in_buffers(head, body);
    if (!has_free_slot()) return 0;
    Slot& slot = next_slot();
    // The first line comes last: the reader polls it, and would take it back in between.
    copy_tiny(slot.bytes.data() + head.size(), body);
    copy_tiny(slot.bytes.data(), head);
    publish(slot, total, 0, 0);
    return total;
  }

  bool may_miss_a_sleeper() const override { return true; }

  pollfd prepare_to_sleep(bool /*writing*/, std::size_t /*bytes_due*/) override {
    if (mine_ != nullptr) mine_->asleep.store(true);
    return {socket_.get(), POLLIN, 0};
  }

  void awake(short events) override {
    if (mine_ == nullptr) return;
    mine_->asleep.store(false, std::memory_order_relaxed);
    if (events == 0) return;
    std::array<char, 64> rings{};
    const ssize_t size = recv(socket_.get(), rings.data(), rings.size(), MSG_DONTWAIT);
    if (size == 0 || (size < 0 && errno != EAGAIN && errno != EINTR)) hung_up_ = true;
  }

  bool allows_single_copy() const override { return single_copy_ && single_copy_->is_allowed(); }

  Pull pull(std::span<std::byte> to, std::uint64_t address, bool busy) override {
    wake_other();  // it may help
    return single_copy_->pull(to, address, busy);
  }

  bool help_to_pull() override {
    if (!single_copy_ || !single_copy_->help()) return false;
    wake_other();
    return true;
  }

  void stop_copies() noexcept override {
    if (single_copy_) single_copy_->stop();
  }

 private:
  static void copy(std::byte* to, ByteView from) {
    if (!from.empty()) std::memcpy(to, from.data(), from.size());
  }

  // Word by word: a wide load of what was just stored in pieces would stall.
  static void copy_tiny(std::byte* to, ByteView from) {
    std::size_t at = 0;
#pragma GCC unroll 6
    for (std::uint64_t word = 0; at + sizeof word <= from.size(); at += sizeof word) {
      std::memcpy(&word, &from[at], sizeof word);
      asm("" : "+r"(word));
      std::memcpy(to + at, &word, sizeof word);
    }
    copy(to + at, from.subspan(at));
  }

  Slot& next_slot() const { return mine_->ring[written_ % slots]; }
  std::byte* buffer_at(Buffers::Index index) const {
    return memory_ + (2 * sizeof(Side)) + (index * capacity_);
  }

  [[gnu::cold]] bool attach() {
    if (memory_ == nullptr) {
      if (segment_.data() == nullptr && !segment_.try_receive(socket_.get())) end();
      memory_ = segment_.data();
    }
    if (memory_ == nullptr) return false;
    auto* sides = reinterpret_cast<Side*>(memory_);
    mine_ = &sides[first_ ? 0 : 1];
    theirs_ = &sides[first_ ? 1 : 0];
    single_copy_ = std::make_unique<SingleCopy>(mine_->single_copy, theirs_->single_copy, peer_);
    return true;
  }

  bool has_free_slot() {
    if (written_ != writable_) [[likely]]
      return true;
    if (mine_ == nullptr && !attach()) return false;
    writable_ = theirs_->released.load(std::memory_order_acquire) + slots;
    return written_ != writable_;
  }

  [[gnu::noinline]] std::size_t write_in_buffers(ByteView head, ByteView body) {
    const std::size_t total = head.size() + body.size();
    while (head.size() + body.size() != 0 && has_free_slot() && buffers_.any_free(theirs_->gifts)) {
      const std::size_t of_head = std::min(head.size(), sizeof(Slot::bytes));
      const std::size_t of_body = of_head < head.size() ? 0 : std::min(body.size(), capacity_);
      const Buffers::Index buffer = of_body == 0 ? 0 : buffers_.take();
      Slot& slot = next_slot();
      copy(buffer_at(buffer), body.first(of_body));
      copy(slot.bytes.data(), head.first(of_head));
      publish(slot, of_head, buffer, of_body);
      head = head.subspan(of_head);
      body = body.subspan(of_body);
    }
    return total - head.size() - body.size();
  }

  void publish(Slot& slot, std::size_t inline_size, Buffers::Index buffer, std::size_t body_size) {
    slot.stamp.store(
        {static_cast<std::uint16_t>(++written_), static_cast<std::uint8_t>(inline_size), buffer,
         static_cast<std::uint32_t>(body_size)},
        std::memory_order_release);
    wake_other();
    if (written_ == writable_) return;
    const Slot& later =
        mine_->ring[(written_ + std::min(slots_ahead, writable_ - written_ - 1)) % slots];
    own_ahead(&later);
    if (is_wide(inline_size)) own_ahead(&later.bytes.back());
  }

  ByteView receive(std::span<std::byte> /*room*/) override {
    if (!unread_body_.empty()) return std::exchange(unread_body_, {});
    if (open_buffer_ || opened_ - released_ >= slots_per_release) release_slots();
    if (mine_ == nullptr && !attach()) return {};
    const Slot& slot = theirs_->ring[opened_ % slots];
    if (last_was_wide_) __builtin_prefetch(&slot.bytes.back());
    const Slot::Stamp stamp = slot.stamp.load(std::memory_order_acquire);
    if (stamp.turn != static_cast<std::uint16_t>(opened_ + 1)) {
      if (hung_up_) [[unlikely]]
        end();
      found_in_a_row_ = 0;
      return {};
    }
    ++opened_;
    ++found_in_a_row_;
    if (has_backlog()) __builtin_prefetch(&theirs_->ring[(opened_ + slots_ahead) % slots]);
    last_was_wide_ = is_wide(stamp.inline_size);
    if (stamp.body_size != 0) open_buffer(stamp);
    if (stamp.inline_size == 0) return std::exchange(unread_body_, {});
    return ByteView{slot.bytes}.first(std::min<std::size_t>(stamp.inline_size, slot.bytes.size()));
  }

  [[gnu::cold]] void end() { ending_ = "the connection was closed"; }

  void open_buffer(Slot::Stamp stamp) {
    open_buffer_ = static_cast<Buffers::Index>(stamp.buffer % Buffers::count);
    unread_body_ = {buffer_at(*open_buffer_), std::min<std::size_t>(stamp.body_size, capacity_)};
    for (std::size_t at = 0; at < std::min(unread_body_.size(), max_prefetch); at += line) {
      own_ahead(&unread_body_[at]);
    }
  }

  [[gnu::noinline]] void release_slots() {
    if (open_buffer_) buffers_.keep_or_give(*open_buffer_, mine_->gifts, theirs_->gifts);
    open_buffer_.reset();
    released_ = opened_;
    mine_->released.store(released_, std::memory_order_release);
    wake_other();
  }

  // A fence before this load would cost every message a trip to the other core. Without it a rank
  // that is just falling asleep may be missed, so its first sleep is always a short one.
  void wake_other() {
    if (theirs_->asleep.load(std::memory_order_relaxed)) [[unlikely]]
      ring_bell();
  }

  [[gnu::cold]] void ring_bell() {
    const char ring = 0;
    if (theirs_->asleep.exchange(false))
      ::send(socket_.get(), &ring, 1, MSG_DONTWAIT | MSG_NOSIGNAL);
  }

  Descriptor socket_;
  bool first_;
  pid_t peer_;
  bool last_was_wide_ = false;
  bool hung_up_ = false;
  std::size_t capacity_;
  Segment segment_;
  std::byte* memory_;
  std::unique_ptr<SingleCopy> single_copy_;
  Buffers buffers_;
  Side* mine_ = nullptr;
  Side* theirs_ = nullptr;
  std::uint32_t written_ = 0;
  std::uint32_t writable_ = 0;  ///< `written_` may grow up to this
  std::uint32_t opened_ = 0;
  std::uint32_t released_ = 0;
  std::optional<Buffers::Index> open_buffer_;
  ByteView unread_body_;
};

bool reaches(const PeerInfo& one, const PeerInfo& other) {
  return one.machine == other.machine && one.location == other.location;
}

std::vector<Address> addresses(const Settings& /*settings*/, const Address& /*near_end*/) {
  return Address::resolve("@tutti-" + random_token());
}

std::unique_ptr<Link> open(ProvedSocket proved, bool first, const Settings& settings) {
  Descriptor& socket = proved.socket;
  // The kernel gives the id as this process sees it, or 0 if it cannot see the other.
  ucred peer{};
  socklen_t size = sizeof peer;
  if (settings.single_copy) getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size);
  return std::make_unique<ShmLink>(std::move(socket), nullptr, first, settings.size, peer.pid);
}

}  // namespace

std::size_t shm_link_size(Rank ranks) {
  return (2 * sizeof(Side)) + (Buffers::count * body_capacity(ranks));
}

std::unique_ptr<Link> open_shm_link(std::byte* memory, bool first, Rank ranks, pid_t peer) {
  return std::make_unique<ShmLink>(Descriptor{}, memory, first, ranks, peer);
}

// Typical costs on a server of the 2020s, set so that two ranks change algorithm where they should.
const Transport shm_transport{.name = "shm",
                              .description = "shared memory",
                              .reaches = reaches,
                              .addresses = addresses,
                              .open = open,
                              .medium = {.latency{70e-9}, .overhead{190e-9}, .copy_rate{20e9}}};

}  // namespace tutti::real

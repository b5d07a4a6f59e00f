// Links through shared memory: a ring of slots each way. A local socket carries the segment, wakes
// a sleeping rank, and closes when a rank dies.
#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>

#include "real/job/transport.hpp"
#include "real/net/handshake.hpp"
#include "real/shm/segment.hpp"

namespace tutti::real {
namespace {

/// Processors fetch cache lines in pairs, so what two ranks write stays this far apart.
constexpr std::size_t line_pair = 128;
constexpr std::size_t line = 64;
constexpr std::size_t slots = 32;
constexpr std::size_t inline_capacity = 56;
constexpr std::size_t longest_prefetch = 1024;

/// The first cache line of a slot, which holds a tiny frame whole. A longer body follows it.
struct SlotHead {
  struct Stamp {
    std::uint16_t turn;  ///< counts the writer's slots from 1, so that the reader sees a new one
    std::uint16_t inline_size;
    std::uint32_t body_size;
  };

  std::atomic<Stamp> stamp;
  std::array<std::byte, inline_capacity> bytes;
};
static_assert(sizeof(SlotHead) == line && std::atomic<SlotHead::Stamp>::is_always_lock_free);

/// What a rank tells the other, ahead of the slots that it writes.
struct Side {
  alignas(line_pair) std::atomic<std::uint32_t> released;  ///< how many slots it has read
  alignas(line_pair) std::atomic<bool> asleep;
};

/// Larger jobs get smaller rings, so that a rank that talks to all still maps a few MiB.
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
  ShmLink(Descriptor socket, bool caller, Rank ranks)
      : socket_(std::move(socket)),
        caller_(caller),
        capacity_(body_capacity(ranks)),
        segment_(2 * side_size()) {
    if (caller) segment_.create_and_send(socket_.get());
    attach();
  }

  std::size_t write(ByteView head, ByteView body) override {
    if (mine_ == nullptr && !attach()) return 0;
    const std::size_t total = head.size() + body.size();
    const std::size_t body_size = total <= inline_capacity ? 0 : body.size();
    while (head.size() + body.size() != 0 && has_free_slot()) {
      SlotHead& slot = slot_of(mine_, written_++);
      const bool tiny = head.size() + body.size() <= slot.bytes.size();
      const std::size_t of_head = std::min(head.size(), slot.bytes.size());
      const std::size_t of_body = of_head < head.size() ? 0 : std::min(body.size(), capacity_);
      // The first line comes last: the reader polls it, and would take it back in between.
      copy(tiny ? slot.bytes.data() + of_head : body_of(slot), body.first(of_body));
      copy(slot.bytes.data(), head.first(of_head));
      slot.stamp.store({static_cast<std::uint16_t>(written_),
                        static_cast<std::uint16_t>(tiny ? of_head + of_body : of_head),
                        static_cast<std::uint32_t>(tiny ? 0 : of_body)},
                       std::memory_order_release);
      head = head.subspan(of_head);
      body = body.subspan(of_body);
      wake_other();
    }
    prepare_next_slot(body_size);
    return total - head.size() - body.size();
  }

  ByteView read(std::span<std::byte> room) override {
    if (unread_.empty()) unread_ = std::exchange(unread_body_, {});
    if (unread_.empty() && !open_slot()) return {};
    const ByteView bytes = unread_.first(std::min(unread_.size(), room.size()));
    unread_ = unread_.subspan(bytes.size());
    return bytes;
  }

  pollfd prepare_to_sleep(bool /*writing*/) override {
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

 private:
  static void copy(std::byte* to, ByteView from) {
    if (!from.empty()) std::memcpy(to, from.data(), from.size());
  }
  static std::byte* body_of(SlotHead& slot) { return reinterpret_cast<std::byte*>(&slot + 1); }

  std::size_t side_size() const { return sizeof(Side) + (slots * (capacity_ + line_pair)); }

  SlotHead& slot_of(Side* side, std::uint32_t turn) const {
    auto* first = reinterpret_cast<std::byte*>(side + 1);
    return *reinterpret_cast<SlotHead*>(first + ((turn % slots) * (capacity_ + line_pair)));
  }

  bool attach() {
    if (segment_.data() == nullptr && !segment_.try_receive(socket_.get())) {
      ending_ = "the connection was closed";
    }
    if (segment_.data() == nullptr) return false;
    mine_ = reinterpret_cast<Side*>(segment_.data() + (caller_ ? 0 : side_size()));
    theirs_ = reinterpret_cast<Side*>(segment_.data() + (caller_ ? side_size() : 0));
    return true;
  }

  bool has_free_slot() {
    if (written_ - known_released_ < slots) return true;
    known_released_ = theirs_->released.load(std::memory_order_acquire);
    return written_ - known_released_ < slots;
  }

  // The next frame is likely to be as long as the last.
  void prepare_next_slot(std::size_t body_size) {
    if (body_size > longest_prefetch || !has_free_slot()) return;
    SlotHead& slot = slot_of(mine_, written_);
    own_ahead(&slot);
    for (std::size_t at = 0; at < std::min(body_size, capacity_); at += line)
      own_ahead(body_of(slot) + at);
  }

  bool open_slot() {
    if (mine_ == nullptr && !attach()) return false;
    if (released_ != opened_) {
      released_ = opened_;
      mine_->released.store(released_, std::memory_order_release);
      wake_other();
    }
    SlotHead& slot = slot_of(theirs_, opened_);
    const SlotHead::Stamp stamp = slot.stamp.load(std::memory_order_acquire);
    if (stamp.turn != static_cast<std::uint16_t>(opened_ + 1)) {
      if (hung_up_) ending_ = "the connection was closed";
      return false;
    }
    ++opened_;
    unread_ =
        ByteView{slot.bytes}.first(std::min<std::size_t>(stamp.inline_size, slot.bytes.size()));
    unread_body_ = {body_of(slot), std::min<std::size_t>(stamp.body_size, capacity_)};
    for (std::size_t at = 0; at < std::min(unread_body_.size(), longest_prefetch); at += line) {
      __builtin_prefetch(&unread_body_[at]);
    }
    if (unread_.empty()) unread_ = std::exchange(unread_body_, {});
    return true;
  }

  // A fence before this load would cost every message a trip to the other core. Without it a rank
  // that is just falling asleep may be missed, so its first sleep is always a short one.
  void wake_other() {
    if (!theirs_->asleep.load(std::memory_order_relaxed) || !theirs_->asleep.exchange(false))
      return;
    const char ring = 0;
    ::send(socket_.get(), &ring, 1, MSG_DONTWAIT | MSG_NOSIGNAL);
  }

  Descriptor socket_;
  bool caller_;
  bool hung_up_ = false;
  std::size_t capacity_;
  Segment segment_;
  Side* mine_ = nullptr;
  Side* theirs_ = nullptr;
  std::uint32_t written_ = 0;
  std::uint32_t known_released_ = 0;
  std::uint32_t opened_ = 0;
  std::uint32_t released_ = 0;
  ByteView unread_;
  ByteView unread_body_;
};

bool reaches(const Card& one, const Card& other) {
  return one.machine == other.machine && one.location == other.location;
}

Address address(const Settings& /*settings*/, const Address& /*near_end*/) {
  return Address::resolve("@tutti-" + random_token()).front();
}

std::unique_ptr<Link> open(Descriptor socket, bool caller, const Settings& settings) {
  return std::make_unique<ShmLink>(std::move(socket), caller, settings.size);
}

}  // namespace

const Transport shm_transport{.name = "shm", .reaches = reaches, .address = address, .open = open};

}  // namespace tutti::real

// What another process can send to a rank or a rendezvous. The first byte says which, and in what
// pieces the bytes arrive; anything but a CommunicationError is a fault.
#include <array>
#include <tutti/error.hpp>

#include "real/wire/inbox.hpp"

namespace {

using namespace tutti;
using detail::Operation;

class Idle final : public detail::Endpoint {
  void post(Operation& /*operation*/) override {}
  void detach(Operation& /*operation*/) noexcept override {}
  void progress(bool /*wait*/) override {}
};

class Recording final : public real::Link {
 public:
  Recording(real::ByteView bytes, std::size_t piece) : bytes_(bytes), piece_(piece) {}

  std::size_t write(real::ByteView head, real::ByteView body) override {
    return head.size() + body.size();
  }
  real::ByteView read(std::span<std::byte> room) override {
    const real::ByteView next = bytes_.first(std::min({bytes_.size(), room.size(), piece_}));
    bytes_ = bytes_.subspan(next.size());
    std::ranges::copy(next, room.begin());
    return room.first(next.size());
  }
  pollfd prepare_to_sleep(bool /*writing*/) override { return {}; }

 private:
  real::ByteView bytes_;
  std::size_t piece_;
};

// One receive of each kind is posted, on tags 0 to 3, and one send waits for a request on tag 4.
void feed_a_rank(Recording link) {
  Idle endpoint;
  const real::Roster roster{.cards = {{}, {}}};
  real::Ledger ledger{endpoint, roster};
  real::Outbox outbox{ledger, 1};
  real::Inbox inbox{ledger, outbox, 1};

  const detail::Signature zeros{.collective = {}, .type = {}, .op = {}};
  const detail::Call numbers{&endpoint, element_of(Type::int32, Op::sum), nullptr, 0, 0, zeros};
  const detail::Call objects{&endpoint, {sizeof(std::string), Type::object}, nullptr, 0, 0, zeros};
  ledger.record(numbers);
  static std::vector<std::int32_t> values(1 << 20);
  std::array<std::string, 2> strings;
  detail::Buffer fixed{reinterpret_cast<std::byte*>(values.data()), values.size()};
  detail::Buffer framed{reinterpret_cast<std::byte*>(strings.data()), strings.size()};

  using enum Operation::Kind;
  std::array<Operation, 4> receives{
      {{.call = &numbers, .kind = recv, .peer = 1, .tag = 0, .data = {&fixed, 0, 4}},
       {.call = &numbers, .kind = recv_combine, .peer = 1, .tag = 1, .data = {&fixed, 4, 4}},
       {.call = &numbers, .kind = recv_word, .peer = 1, .tag = 2},
       {.call = &objects, .kind = recv, .peer = 1, .tag = 3, .data = framed.whole()}}};
  Operation large{.call = &numbers, .kind = send, .peer = 1, .tag = 4, .data = fixed.whole()};
  outbox.post(large, &link);
  // The first frame comes before its receive.
  inbox.read(link);
  for (Operation& receive : receives) inbox.post(receive);
  while (inbox.read(link)) outbox.flush(link);
  inbox.audit();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size == 0) return -1;
  try {
    if (data[0] == 'r') {
      const auto message =
          real::decode_message({reinterpret_cast<const char*>(data) + 1, size - 1});
      if (message && !real::decode_message(real::encode(*message))) std::abort();
    } else {
      feed_a_rank({std::as_bytes(std::span{data + 1, size - 1}), data[0] + 1U});
    }
  } catch (const CommunicationError&) {
    return 0;
  }
  return 0;
}

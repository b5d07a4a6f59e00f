// The decoder of frames with a string for its link: for tests, and for fuzzers.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "algorithms/runtime/payload.hpp"
#include "real/wire/inbox.hpp"

namespace tutti::test {

/// Rank 0's side of its link to rank 1. It waits for four uint32 to add on tag 0, four more to
/// store on tag 1, a word on tag 2 and two strings on tag 3, and has a large send on offer on
/// tag 4. The bytes of `early` arrive before any of that is posted.
class Decoder : detail::Endpoint, real::Link {
 public:
  explicit Decoder(std::string_view early = {}) {
    ledger_.record(call_);
    feed(early);
    using enum detail::Operation::Kind;
    const Slice all = number_buffer_.whole();
    operations_ = {
        {.call = &call_, .kind = recv_combine, .peer = 1, .tag = 0, .data = all.sub(0, 4)},
        {.call = &call_, .kind = recv, .peer = 1, .tag = 1, .data = all.sub(4, 4)},
        {.call = &call_, .kind = recv_word, .peer = 1, .tag = 2},
        {.call = &object_call_, .kind = recv, .peer = 1, .tag = 3, .data = text_buffer_.whole()},
        {.call = &call_, .kind = send, .peer = 1, .tag = 4, .data = large_buffer_.whole()}};
    for (detail::Operation& operation : operations_) post(operation);
  }

  /// Decodes `bytes`, which arrive `step` at a time. Throws CommunicationError, and nothing else.
  void feed(std::string_view bytes, std::size_t step = 1 << 20) {
    on_the_way_ = std::as_bytes(std::span{bytes});
    step_ = step;
    while (inbox_.read(*this)) outbox_.flush(*this);
    inbox_.audit();
  }

  bool all_received() const { return !inbox_.busy(); }
  Word word() const { return operations_[2].word; }

  std::vector<std::uint32_t> numbers = std::vector<std::uint32_t>(8, 100);
  std::vector<std::string> texts = std::vector<std::string>(2);

 private:
  void post(detail::Operation& operation) override {
    operation.sends() ? outbox_.post(operation, this) : inbox_.post(operation);
  }
  void detach(detail::Operation& /*operation*/) noexcept override {}
  void progress(bool /*wait*/) override {}

  std::size_t write(real::ByteView head, real::ByteView body) override {
    return head.size() + body.size();
  }
  real::ByteView receive(std::span<std::byte> /*room*/) override {
    const real::ByteView bytes = on_the_way_.first(std::min(on_the_way_.size(), step_));
    on_the_way_ = on_the_way_.subspan(bytes.size());
    return bytes;
  }
  pollfd prepare_to_sleep(bool /*writing*/, std::size_t /*bytes_due*/) override { return {}; }

  static inline std::byte large_[real::max_body_size + 4];

  real::Roster roster_{.peers = {{.host = "here"}, {.host = "there"}}};
  real::Ledger ledger_{*this, roster_};
  real::Rails rails_;
  real::Outbox outbox_{ledger_, 1, rails_};
  real::Inbox inbox_{ledger_, outbox_, 1, rails_};
  detail::Call call_{.element = element_of(Type::uint32, Op::sum)};
  detail::Call object_call_{.element = {sizeof(std::string), Type::object}};
  detail::Buffer number_buffer_{reinterpret_cast<std::byte*>(numbers.data()), numbers.size()};
  detail::Buffer text_buffer_{reinterpret_cast<std::byte*>(texts.data()), texts.size()};
  detail::Buffer large_buffer_{large_, sizeof large_ / 4};
  std::vector<detail::Operation> operations_;
  real::ByteView on_the_way_;
  std::size_t step_ = 1;
};

}  // namespace tutti::test

#include <gmock/gmock.h>

#include <random>

#include "real/rendezvous/messages.hpp"
#include "tests/real/decoder.hpp"
#include "tests/support/errors.hpp"

namespace tutti::test {
namespace {

using namespace std::string_literals;
using real::Header;
using testing::ElementsAre;
using testing::HasSubstr;
using enum real::FrameKind;

template <class T>
std::string raw(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

std::string frame(Header header, const std::string& body) {
  header.length = body.size();
  return raw(header) + body;
}

/// Every kind of frame. The data of the first message is cut in the middle of an element.
std::string conversation() {
  const std::string numbers = raw(std::array<std::uint32_t, 4>{1, 2, 3, 0x01020304});
  return raw(Header{.tag = 0, .length = 16, .kind = offer}) +
         frame({.tag = 9, .kind = message}, "early") + frame({.tag = 1, .kind = message}, numbers) +
         frame({.tag = 0, .kind = data}, numbers.substr(0, 13)) +
         raw(Header{.tag = 4, .kind = request}) + raw(Header{.credit = 5, .kind = credit}) +
         frame({.tag = 2, .kind = message, .is_word = 1}, raw(Word{-7})) +
         frame({.tag = 0, .kind = data}, numbers.substr(13)) +
         frame({.tag = 3, .kind = message}, raw(std::uint64_t{0}) + raw(std::uint64_t{2}) + "hi");
}

void expect_understood(const Decoder& decoder) {
  EXPECT_TRUE(decoder.all_received());
  EXPECT_THAT(decoder.numbers, ElementsAre(101, 102, 103, 0x01020304 + 100, 1, 2, 3, 0x01020304));
  EXPECT_THAT(decoder.texts, ElementsAre("", "hi"));
  EXPECT_EQ(decoder.word(), -7);
}

/// Up to three bytes are changed, and the end may be cut off.
std::string mutated(std::string bytes, std::mt19937& random) {
  for (unsigned changes = 1 + (random() % 3); changes > 0; --changes) {
    bytes[random() % bytes.size()] = static_cast<char>(random() % 2 == 0 ? random() % 6 : random());
  }
  return bytes.substr(0, 1 + (random() % (4 * bytes.size())));
}

TEST(Wire, FramesMayBeCutAtAnyByte) {
  const std::string bytes = conversation();
  for (std::size_t cut = 1; cut < bytes.size(); ++cut) {
    Decoder in_two;
    in_two.feed(bytes.substr(0, cut));
    EXPECT_FALSE(in_two.all_received());
    in_two.feed(bytes.substr(cut), cut);
    expect_understood(in_two);
  }
}

TEST(Wire, FramesMayComeBeforeTheirReceivesAreThere) {
  const std::string bytes = frame({.tag = 0, .kind = message}, raw(std::array{1, 2, 3, 4})) +
                            frame({.tag = 1, .kind = message}, raw(std::array{5, 6, 7, 8}));
  for (std::size_t cut = 0; cut <= bytes.size(); ++cut) {
    Decoder decoder{bytes.substr(0, cut)};
    decoder.feed(bytes.substr(cut));
    EXPECT_THAT(decoder.numbers, ElementsAre(101, 102, 103, 104, 5, 6, 7, 8)) << cut;
  }
}

// Such a frame takes a fast path through the inbox, which must overlook nothing.
TEST(Wire, NoByteOfAnExpectedHeaderButItsCreditMayDiffer) {
  for (std::size_t at = 0; at < sizeof(Header); ++at) {
    std::string bytes = frame({.tag = 0, .kind = message}, raw(std::array{1, 2, 3, 4}));
    bytes[at] ^= 0x40;
    Decoder decoder;
    try {
      decoder.feed(bytes);
    } catch (const CommunicationError& error) {
      EXPECT_THAT(error.what(), HasSubstr("rank 1 on there")) << at;
    }
    const bool is_credit = at / 4 == offsetof(Header, credit) / 4;
    EXPECT_EQ(decoder.numbers[0], is_credit ? 101 : 100) << at;
  }
}

TEST(Wire, WhatBreaksTheProtocolIsAnErrorThatNamesTheRank) {
  const std::string mebibyte = frame({.tag = 9, .kind = message}, std::string(1 << 20, 'x'));
  const std::vector<std::pair<std::string, std::string>> cases{
      {std::string(48, '\0'), "a malformed frame"},
      {raw(Header{.length = real::max_body_size + 1, .kind = message}), "a malformed frame"},
      {raw(Header{.length = real::max_message_size + 1, .kind = offer}), "a malformed frame"},
      {frame({.kind = data}, "1234"), "data that nobody asked for"},
      {raw(Header{.length = 16, .kind = offer}) + raw(Header{.length = 17, .kind = data}),
       "nobody asked"},
      {raw(Header{.tag = 5, .kind = request}), "nothing on offer"},
      {mebibyte + mebibyte, "more than it had credit for"},
      {frame({.tag = 1, .kind = message}, "short"), "expects 16 bytes"},
      {frame({.tag = 2, .kind = message}, "12345678"), "expects a word"}};
  for (const auto& bad : cases) {
    EXPECT_THAT(error_of<CommunicationError>([&] { Decoder{}.feed(bad.first); }),
                testing::AllOf(HasSubstr("rank 1 on there"), HasSubstr(bad.second)));
  }
}

TEST(Wire, MutatedFramesAreReadOrRefused) {
  std::mt19937 random{1};
  int refused = 0;
  constexpr int trials = 1000;
  for (int i = 0; i < trials; ++i) {
    try {
      Decoder{}.feed(mutated(conversation(), random), 1 + (random() % 100));
    } catch (const CommunicationError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, trials / 10);
  EXPECT_LT(refused, trials);
}

TEST(Wire, ControlMessagesSurviveTheTripAndGarbageIsRefused) {
  const real::CallRecord call{3, {.count = 1ULL << 62, .sequence = 9, .root = 2, .op = Op::max}};
  const std::string text = real::encode(real::Heartbeat{1.5, {{4, call, true}}, {call}});
  const auto beat = std::get<real::Heartbeat>(real::decode_message(text).value());
  EXPECT_EQ(beat.waits.at(0).call.signature, call.signature);
  EXPECT_TRUE(real::decode_message(real::encode(real::Log{"not \xff UTF-8"})));
  for (const std::string& garbage : {""s, "[99,{}]"s, "[3,{}]"s, R"([3,{"text":7}])"s,
                                     R"([7,{"rank":1e30}])"s, std::string(100'000, '[')}) {
    EXPECT_FALSE(real::decode_message(garbage));
  }
  for (std::size_t cut = 0; cut < text.size(); ++cut) {
    EXPECT_FALSE(real::decode_message(text.substr(0, cut)));
  }
}

}  // namespace
}  // namespace tutti::test

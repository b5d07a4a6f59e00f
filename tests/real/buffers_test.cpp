#include "real/shm/buffers.hpp"

#include <gtest/gtest.h>

#include <array>
#include <deque>
#include <random>
#include <set>

namespace tutti::test {
namespace {

using real::Buffers;

TEST(Buffers, TheOneThatWasReadIsWrittenNext) {
  Buffers reader{true};
  Buffers::Gifts gifts = 0;
  reader.take();
  reader.keep_or_give(40, gifts, Buffers::Gifts{});
  EXPECT_EQ(reader.take(), 40);
  EXPECT_EQ(gifts, 0);
}

TEST(Buffers, NoneIsUsedTwiceAndARankThatHasReadAllCanWrite) {
  std::array ranks{Buffers{true}, Buffers{false}};
  std::array<Buffers::Gifts, 2> gifts{};
  std::array<std::deque<Buffers::Index>, 2> unread;
  std::set<Buffers::Index> in_use;
  std::mt19937 random{1};
  for (int burst = 0; burst < 5000; ++burst) {
    const unsigned rank = random() % 2;
    const bool writes = random() % 2 == 0;
    if (unread[0].empty() && unread[1].empty()) ASSERT_TRUE(ranks[rank].any_free(gifts[1 - rank]));
    for (unsigned steps = random() % 80; steps > 0; --steps) {
      if (writes && ranks[rank].any_free(gifts[1 - rank])) {
        ASSERT_TRUE(in_use.insert(unread[1 - rank].emplace_back(ranks[rank].take())).second);
      } else if (!writes && !unread[rank].empty()) {
        in_use.erase(unread[rank].front());
        ranks[rank].keep_or_give(unread[rank].front(), gifts[rank], gifts[1 - rank]);
        unread[rank].pop_front();
      }
    }
  }
}

}  // namespace
}  // namespace tutti::test

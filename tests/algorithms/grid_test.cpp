// Every registered algorithm against the serial reference, without buffering.
#include <gtest/gtest.h>

#include <tutti/registry.hpp>

#include "tests/support/memory_job.hpp"

namespace tutti::test {
namespace {

TEST(Grid, Flat) {
  for (Rank ranks : {1, 2, 3, 4, 5, 6, 7, 8, 12, 13}) {
    for (Collective collective : all_collectives) {
      for (const Algorithm* algorithm : algorithms_for(collective)) {
        const MemoryJob job{Hierarchy{ranks}, 7};
        for (const Check& what : checks_for(collective, algorithm->name, ranks, {0, 1, 29})) {
          if (can_serve(job[0], what)) ASSERT_EQ(job.check(what), "");
        }
      }
    }
  }
  EXPECT_EQ(MemoryJob{Hierarchy{5}}.check({.algorithm = "binary-tree:segment=8", .count = 50}), "");
}

}  // namespace
}  // namespace tutti::test

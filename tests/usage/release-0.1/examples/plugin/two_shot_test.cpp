#include <tutti/verify_gtest.hpp>

tutti::Algorithm two_shot();

TEST(TwoShot, IsProved) { EXPECT_TRUE(tutti::verify::is_correct(two_shot())); }
TEST(TwoShot, IsRightOnRealData) { EXPECT_TRUE(tutti::verify::matches_reference(two_shot())); }

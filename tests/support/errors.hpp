#pragma once

#include <string>
#include <tutti/error.hpp>

namespace tutti::test {

/// The message of the E that `action` throws, for `EXPECT_THAT(error_of(...), HasSubstr(...))`.
template <class E = InputError, class Action>
std::string error_of(const Action& action) {
  try {
    action();
  } catch (const E& error) {
    return error.what();
  }
  return "(nothing was thrown)";
}

}  // namespace tutti::test

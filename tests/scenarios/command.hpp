// Runs the built command and reads what it printed.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "tests/support/paths.hpp"
#include "tests/support/shell.hpp"

namespace tutti::test {

using Json = nlohmann::json;

/// The standard output of a command that must succeed.
inline std::string output_of(const std::string& command) {
  const Outcome outcome = shell(command);
  EXPECT_EQ(outcome.status, 0) << command << '\n' << outcome.err;
  return outcome.out;
}

/// The same on one line, so that a sentence is found wherever it was wrapped.
inline std::string prose_of(const std::string& command) {
  return output_of("set -o pipefail; " + command + " | tr -s ' \\n' ' '");
}

inline Json json_of(const std::string& command) {
  return Json::parse(output_of(command + " --format json"));
}

inline Json rows_of(const std::string& command) { return json_of(command).at("rows"); }

/// The message of a command that must be refused as bad input.
inline std::string refusal_of(const std::string& command) {
  const Outcome outcome = shell(command);
  EXPECT_EQ(outcome.status, 2) << command << '\n' << outcome.err;
  EXPECT_EQ(outcome.out, "") << command;
  return outcome.err;
}

template <class T>
std::vector<T> column_of(const Json& rows, const std::string& field) {
  std::vector<T> column;
  for (const Json& row : rows) column.push_back(row.at(field).get<T>());
  return column;
}

}  // namespace tutti::test

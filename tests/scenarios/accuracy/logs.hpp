#pragma once

#include <fmt/core.h>

#include "scenarios/spec/measurements.hpp"

namespace tutti::test {

// `collective algorithm ranks/ranks per host bytes microseconds` for each, or else the error.
inline std::vector<std::string> cases_in(const std::string& text,
                                         const scenarios::LogFacts& facts = {}) {
  scenarios::Measurements measurements;
  try {
    scenarios::read_measurements(text, "log", facts, measurements);
  } catch (const InputError& error) {
    return {error.what()};
  }
  std::vector<std::string> lines;
  for (const scenarios::Measured& each : measurements.cases) {
    lines.push_back(fmt::format("{} {} {}/{} {} {:.6g}", name_of(each.key.collective.value()),
                                each.key.algorithm, each.key.ranks, each.ranks_per_host,
                                each.key.size.value, each.seconds.value * 1e6));
  }
  return lines;
}

inline std::string nccl_run(const std::string& program, const std::string& rows) {
  return "# Collective test starting: " + program + R"(
# Using devices
#  Rank  0 Group  0 Pid 11 on alpha device  0 [0000:1b:00] GPU
#  Rank  1 Group  0 Pid 12 on alpha device  1 [0000:43:00] GPU
#  Rank  2 Group  0 Pid 13 on beta device  0 [0000:1b:00] GPU
#  Rank  3 Group  0 Pid 14 on beta device  1 [0000:43:00] GPU
#       size  count  type  redop  root  time  algbw  busbw  #wrong  time  algbw  busbw  #wrong
)" + rows +
         "# Avg bus bandwidth    : 1.5\n";
}

}  // namespace tutti::test

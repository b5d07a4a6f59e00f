// A timeline in the Chrome trace format, which Perfetto opens.
#pragma once

#include "scenarios/prediction/grid.hpp"

namespace tutti::scenarios {

/// A case is a process, and a rank has as many threads as it has operations under way at once.
class Trace {
 public:
  static constexpr std::uint64_t most_messages = 500'000;

  /// Simulates each algorithm again at the largest size, the fastest first, within the limit.
  void add(std::string_view study, const std::vector<Grid>& grids, const Runner& runner);

  /// The names of the cases that were past the limit.
  const std::vector<std::string>& left_out() const { return left_out_; }
  std::string to_json() const;

 private:
  std::string events_;
  std::size_t cases_ = 0;
  std::uint64_t messages_ = 0;
  std::vector<std::string> left_out_;
};

}  // namespace tutti::scenarios

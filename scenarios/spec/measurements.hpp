// Measured times, as `tutti bench --format json` and `tutti validate --format json` write them.
#pragma once

#include <optional>

#include "scenarios/spec/scenario.hpp"

namespace tutti::scenarios {

/// What a prediction and a measurement must share to be about the same thing.
struct CaseKey {
  std::optional<Collective> collective{};  ///< nothing for bisection
  std::string algorithm{};
  TrafficPattern pattern{};  ///< for bisection
  Rank ranks = 0;
  Bytes size;
  Type type = Type::float32;
  Op op = Op::sum;
  Rank root = 0;
  std::size_t reps = 1;
  std::size_t rounds = 0;

  friend auto operator<=>(const CaseKey&, const CaseKey&) = default;
};

/// Leaves out what the collective ignores.
CaseKey key_of(const CollectiveStudy& study, std::string algorithm, Rank ranks, Bytes size);

struct Measured {
  CaseKey key;
  Seconds seconds{};  ///< for bisection, the mean time of a flow
  std::string chosen{};
  bool back_to_back = false;
  /// Where the row does not say, it stands for any.
  std::optional<std::string> placement{};
  std::optional<std::string> variant{};
};

/// Skipped rows are left out, and a launcher's labels are ignored. `name` stands for the text in
/// errors. Throws InputError.
std::vector<Measured> read_measurements(std::string_view text, const std::string& name);

/// A scenario that asks for all that was measured, on `cluster`. Throws InputError.
Scenario scenario_for(const std::vector<Measured>& measurements, const Cluster& cluster,
                      const JobOptions& job);

}  // namespace tutti::scenarios

// Measured times, whichever program wrote them.
#pragma once

#include <optional>
#include <tutti/bisection.hpp>
#include <tutti/predict.hpp>

#include "scenarios/spec/training/keys.hpp"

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
  Rank ranks_per_host = 0;
};

/// One training step, or only whether it fitted in memory.
struct MeasuredStep {
  std::string place;  ///< `file:line`
  Rank gpus = 0;
  TrainingRequest request;
  bool fits = true;
  std::optional<Seconds> seconds{};
  std::optional<Bytes> memory{};  ///< the peak on the fullest GPU
};

/// What a log does not say itself.
struct LogFacts {
  std::optional<Collective> collective{};
  std::string algorithm{};
  Rank ranks = 0;              ///< 0 if it was not given
  bool has_placement = false;  ///< --placement says where the ranks ran
};

struct Measurements {
  /// The size is that of the whole vector, and is rounded as a prediction's is. The algorithm is
  /// checked. Throws InputError.
  Measured& add(const CollectiveStudy& call, const std::string& algorithm, Rank ranks, Bytes size,
                Seconds time);
  /// The same for a log that names no algorithm.
  Measured& add(const CollectiveStudy& call, const LogFacts& facts, Rank ranks, Bytes size,
                Seconds time);

  /// Notes that rows from `place` on are not used. `why` follows "because".
  void leave_out(std::string_view place, std::string_view why);
  /// Notes that a benchmark's table is not used, because it is of no collective.
  void leave_out_benchmark(std::string_view name);

  std::vector<Measured> cases;
  std::vector<MeasuredStep> steps{};
  std::vector<std::string> notes;  ///< sentences on what was left out or assumed
};

inline constexpr std::uint64_t max_measured_bytes = std::uint64_t{1} << 59;
inline constexpr std::size_t max_measurements = 100'000;
inline constexpr std::size_t max_measured_steps = 5000;

/// Throws InputError above the limit.
void check_measurement_count(std::size_t count);

/// MPI's benchmarks reduce floats, and move bytes otherwise.
CollectiveStudy mpi_call(Collective collective);
/// The size of the whole vector, from that of one rank's block. Throws InputError.
Bytes whole_vector(std::string_view block, Rank ranks);

}  // namespace tutti::scenarios

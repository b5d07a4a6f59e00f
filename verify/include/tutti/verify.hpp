// Proves an algorithm correct, or finds the smallest case in which it fails.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tutti/algorithm.hpp>
#include <tutti/basic_communicator.hpp>
#include <vector>

namespace tutti::verify {

/// The cases to check. An empty list selects the verifier's defaults.
struct Scope {
  std::vector<Rank> ranks{};  ///< by default 1 to 32, and a few up to 135
  /// Elements of the vector or, for collectives with blocks, of one block.
  std::vector<std::size_t> counts{};
  std::vector<Rank> roots{};
  /// How ranks share hosts: `separate`, `shared`, `pairs`, `uneven`, `cyclic` or `random`.
  std::vector<std::string> hosts{};
  std::vector<Bytes> element_sizes{};
  std::size_t samples = 20;  ///< random schedules for each case of a timing-dependent algorithm
  std::uint64_t seed = 1;
  unsigned jobs = 0;  ///< worker processes; 0 is one per core
  /// Called several times a second, with the number of variants that are done.
  std::function<void(std::size_t done, std::size_t total)> progress{};
  /// Polled as often as `progress`. Once it returns true, `check` returns the finished reports.
  std::function<bool()> stop{};
  /// Ranks that share the work. All call `check` with the same arguments, and get the same reports.
  std::optional<BasicCommunicator> distributed{};
};

enum class Verdict : std::uint8_t {
  untested,    ///< no case that moves data between ranks was run, or the check was cut short
  proved,      ///< correct for every timing and any amount of buffering
  exhaustive,  ///< it depends on timing, and every schedule was run
  sampled,     ///< it depends on timing, and some schedules were run
  failed,
};
std::string_view name_of(Verdict verdict);

struct Counterexample {
  std::string fault;  ///< its kind, such as `deadlock`
  Rank ranks = 0;
  std::size_t count = 0;
  std::string text;    ///< the case and what goes wrong, then a line for each operation involved
  std::string replay;  ///< a `tutti verify` command
  std::string dot;     ///< the happens-before graph; empty if it is too large to draw
};

struct Report {
  Verdict verdict = Verdict::untested;  ///< of the choice as named, or `failed` if a variant fails
  std::string refusal{};                ///< why it is untested
  bool interrupted = false;             ///< it is untested because of Scope::stop
  std::optional<Counterexample> counterexample{};
  /// Warnings that are not faults, such as that ranks get different bits.
  std::vector<std::string> remarks{};

  std::size_t variants = 0;  ///< settings of the parameters
  std::size_t cases = 0;
  std::size_t refused = 0;    ///< further cases, which the algorithm does not support
  std::size_t too_large = 0;  ///< further cases, which have more operations than a proof can hold
  std::size_t schedules = 0;  ///< run for the cases that depend on timing
  Rank sampled_from = 0;      ///< the fewest ranks at which not every schedule was run

  /// The values that occurred in the cases. Not every combination of them was run.
  std::vector<Rank> ranks{};
  std::vector<std::size_t> counts{};
  std::vector<Bytes> element_sizes{};
  std::vector<std::string> settings{};  ///< of each variant; empty for the defaults
};

/// Returns a report for each choice. A choice that sets no parameter is also checked with other
/// settings. Algorithms run in child processes, so a crash becomes a counterexample. Throws
/// InputError for an invalid scope.
std::vector<Report> check(std::span<const Choice> choices, const Scope& scope = {});
Report check(const Choice& choice, const Scope& scope = {});

}  // namespace tutti::verify

// The header for an algorithm's author: the channel, and the types that describe an algorithm.
#pragma once

#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tutti/channel.hpp>
#include <tutti/collective.hpp>
#include <tutti/concurrency.hpp>
#include <tutti/repetition.hpp>
#include <vector>

namespace tutti {

class Choice;
class Estimator;
struct Estimate;

namespace msccl {
struct Schedule;
}

/// An algorithm's buffers. Algorithms work in place; the Communicator copies for out-of-place
/// calls.
///
///   allreduce, scan   `data` holds the contribution, then the result
///   exscan            likewise, but rank 0's `data` is unchanged
///   reduce            likewise at the root; elsewhere `data` is read-only
///   broadcast         `data` is read-only at the root, and written elsewhere
///   allgather         `data` is the whole vector, with this rank's block read-only
///   reduce-scatter    `data` is the whole contribution; this rank's block gets the result, and the
///                     other blocks may be overwritten
///   gather, scatter   `data` is the whole vector at the root, and this rank's block elsewhere;
///                     what is sent is read-only
///   alltoall          block r of `input` (read-only) goes to rank r, which fills block r of `data`
struct Arguments {
  Slice data{};
  Blocks blocks{};  ///< of the whole vector
  Rank root = 0;
  const Choice* choice = nullptr;  ///< the parameters
  Slice input{};
  Blocks input_blocks{};
};

/// Everything about a call that the choice of algorithm may depend on. It is equal on all ranks.
struct Shape {
  Collective collective = Collective::allreduce;
  const Group* group = nullptr;
  std::size_t count = 0;  ///< elements of the whole vector; 0 for alltoall with per-rank counts
  Bytes element_size{1};
  Rank root = 0;
  bool commutative = true;
  bool reproducible = false;
  bool equal_blocks = true;

  Rank ranks() const { return group->size(); }
  Bytes size() const { return {count * element_size.value}; }
  friend bool operator==(const Shape&, const Shape&) = default;
};

/// Traffic summed over all ranks.
struct Cost {
  double messages = 0;
  double bytes = 0;
  /// The approximate number of local copies. State it only if they far outnumber the messages,
  /// because they also make a simulation slow.
  double copies = 0;

  friend Cost operator+(Cost a, Cost b) {
    return {a.messages + b.messages, a.bytes + b.bytes, a.copies + b.copies};
  }
  friend Cost operator*(double times, Cost a) {
    return {times * a.messages, times * a.bytes, times * a.copies};
  }
};

/// Claims about a reduction's results, which the verifier checks. Other collectives ignore them.
struct Traits {
  bool keeps_order = false;  ///< operands are combined in rank order
  bool same_bits_on_every_rank = true;
  bool same_bits_in_every_run = true;
  bool reproducible = false;  ///< the bits depend on neither the count nor the placement
};

/// A setting that users may give after an algorithm's name, as in `knomial:radix=4`.
struct Parameter {
  /// A parameter of kind `algorithms` is named after a collective. It lists algorithms for that
  /// collective, each with its own settings after colons: `broadcast=auto/knomial:radix=8`.
  enum class Kind : std::uint8_t { number, bytes, word, algorithms };

  std::string name;
  Kind kind = Kind::number;
  std::string default_value{};  ///< a number or size may default to `auto`, which reads as 0
  std::string help{};
  std::size_t minimum = 1;  ///< a number or size outside [minimum, maximum] is refused
  std::size_t maximum = std::numeric_limits<std::size_t>::max();
  std::vector<std::string> words{};  ///< the allowed words; empty allows any
};

/// Estimates a call's time for `auto` (tutti/estimate.hpp). Returns std::nullopt for a choice that
/// `auto` should not make.
using EstimateFunction = std::optional<Estimate> (*)(const Estimator&, const Choice&);

/// Cases that the verifier cannot guess. It adds them to its own, unless the user lists others.
struct Samples {
  std::vector<std::string> settings{};  ///< as after the colon: `dims=2x3x4`
  std::vector<Rank> ranks{};
  std::vector<std::size_t> counts{};  ///< elements of the vector, or of one block
};

/// Facts that `auto` uses besides the algorithm's estimate.
struct SelectionHints {
  /// The algorithm has little overhead, so it is preferred when estimates are equal.
  bool wins_ties = false;
  /// The algorithm gives the same bits as `recursive-doubling`. For a reproducible call, `auto`
  /// picks only among the built-in algorithms that do.
  bool pairs_like_doubling = false;
  /// The algorithm plans for its network, and is slow to simulate. Above a few ranks, a study of
  /// all algorithms includes it only where `auto` considers it.
  bool plans = false;
};

/// The same algorithm in Open MPI's `tuned` component, for `tutti tune --for openmpi`.
struct OpenMpiAlgorithm {
  /// The legal MPI calls for which Open MPI's implementation gives wrong results.
  enum class Hazard : std::uint8_t { none, non_commutative_operators, mixed_datatypes };

  std::string name{};
  int number = 0;  ///< in a rules file; 0 if Open MPI has no such algorithm
  Hazard hazard = Hazard::none;
  std::vector<std::string> settings{};  ///< the values of our parameters to try, if it has any
  int fan_out = 0;
};

/// One entry of the registry.
struct Algorithm {
  Collective collective = Collective::allreduce;
  std::string name;
  Task (*run)(Channel, Arguments) = nullptr;
  std::string summary{};
  Traits traits{};
  std::vector<Parameter> parameters{};
  /// The cost formula that listings show, such as `2(p-1) α + 2(p-1)/p nβ`.
  std::string formula{};
  /// Optional. Returns the traffic of a call. It must be exact when blocks and segments divide
  /// evenly, which the verifier checks.
  Cost (*cost)(const Shape&, const Choice&) = nullptr;
  /// Optional. Returns why the algorithm does not support a call, or an empty string if it does.
  std::string (*refusal)(const Shape&, const Choice&) = nullptr;
  /// Optional. Without it, `auto` estimates the time from `cost`.
  EstimateFunction estimate = nullptr;
  /// Optional, for an algorithm that chooses nested algorithms itself. Returns the choice as text,
  /// with every parameter written out.
  std::string (*spell_out)(const Shape&, const Choice&) = nullptr;
  SelectionHints hints{};
  OpenMpiAlgorithm open_mpi{};
  Samples samples{};
  /// What `run` interprets, if the algorithm was loaded from an MSCCL file.
  std::shared_ptr<const msccl::Schedule> schedule{};
};

/// An algorithm with a value for each of its parameters.
class Choice {
 public:
  /// Parses `name` or `name:key=value,key=value`. Throws InputError for an unknown name or key, and
  /// suggests the nearest spelling.
  Choice(Collective collective, std::string_view text);

  /// Chooses an algorithm that need not be registered. It must outlive the choice.
  explicit Choice(const Algorithm& algorithm, std::string_view settings = {});

  const Algorithm& algorithm() const { return *algorithm_; }
  /// The choice as the user wrote it.
  const std::string& text() const { return text_; }

  /// The value of a parameter of kind `number` or `bytes`.
  std::size_t number(std::string_view parameter) const;
  /// The value of a parameter of kind `word`.
  const std::string& word(std::string_view parameter) const;
  /// Entry `index` of a list of algorithms, or the last if the list is shorter. Null for `auto`.
  const Choice* nested(std::string_view parameter, std::size_t index) const;

  /// Returns why this choice does not support `shape`, or an empty string if it does.
  std::string refusal(const Shape& shape) const;

  /// Runs the algorithm. One algorithm may call this to run another as a part of itself.
  Task run(Channel channel, Arguments arguments,
           Channel::Site site = Channel::Site::current()) const {
    arguments.choice = this;
    return algorithm_->run(channel.called_from(site), arguments);
  }

 private:
  struct Value {
    std::string word;
    std::size_t number = 0;
    std::vector<std::shared_ptr<const Choice>> nested{};
  };

  static Value read(const Parameter& parameter, std::string_view text);
  const Value& value_of(std::string_view parameter) const;

  const Algorithm* algorithm_;
  std::string text_;
  std::vector<Value> values_;
};

}  // namespace tutti

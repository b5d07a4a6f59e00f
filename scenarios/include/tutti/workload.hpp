// Programs of compute and communication, alone or beside other jobs, and how long they take.
#pragma once

#include <tutti/predict.hpp>
#include <variant>

namespace tutti {

namespace scenarios {
struct RecordedSteps;
}

/// What every rank of a job does. docs/workloads.md gives the same as YAML, with the limits.
struct Workload {
  /// One dimension of the grid of ranks.
  struct Group {
    std::string name;
    Rank size = 1;
  };

  /// A step's groups are the ranks that differ only in these dimensions; with none, all ranks.
  using Dimensions = std::vector<std::string>;

  struct Compute {
    Seconds time;  ///< times the rank's Straggler::slowdown
  };

  /// A collective in every group at once.
  struct Call {
    Collective collective = Collective::allreduce;
    Bytes size{};  ///< of the whole vector, rounded down to whole elements and blocks
    Dimensions group{};
    std::string algorithm = "auto";  ///< or `nccl`, or a name with any parameters
    std::string async{};             ///< if set, it runs in the background until a Wait for it
    Type type = Type::float32;
    Op op = Op::sum;
    Rank root = 0;
    /// Alltoall: the first rank of a group receives this many times the mean.
    double skew = 1;
    /// Alltoall, in place of `size`: what rank i of a group sends to rank j.
    std::vector<std::vector<Bytes>> matrix{};

    friend bool operator==(const Call&, const Call&) = default;
  };

  /// A message to the rank `to` places further on in the group, and one from the rank `from` places
  /// further on. There is none for 0, or past an end. A shift has `from` equal to `-to`.
  struct Transfer {
    Rank to = 0;
    Rank from = 0;
    Bytes size{};
    Dimensions group{};
    std::string async{};
    bool periodic = false;  ///< the group is a ring, which has no ends
  };

  /// Waits for all steps that were started under this name. A rank waits for any others after its
  /// last step.
  struct Wait {
    std::string name;
  };

  struct Step;

  struct Repeat {
    std::vector<std::size_t> counts;  ///< one, or one for each rank of `group`
    std::vector<Step> steps;
    Dimensions group{};
  };

  struct Step {
    std::variant<Compute, Call, Transfer, Wait, Repeat> action;
    std::string name{};  ///< steps of one name share a StepResult; by default it says what they do
  };

  std::vector<Group> groups{};  ///< the first varies fastest; together they hold all ranks
  std::vector<Step> steps{};
  /// Set by Recording::replay. It replaces `groups` and `steps`.
  std::shared_ptr<const scenarios::RecordedSteps> recorded{};
};

struct WorkloadJob {
  PlacedJob job;
  Workload workload;
  std::string name = "job";
  Seconds start{};
};

/// A link that carries traffic of several jobs.
struct SharedLink {
  std::string name;
  std::vector<std::size_t> jobs;
  Seconds busy;
};

struct WorkloadResult {
  std::vector<JobResult> jobs{};           ///< empty after a skip or a stop
  Prediction together{};                   ///< all jobs, as JobResult::alone
  std::vector<SharedLink> shared_links{};  ///< the busiest first
  std::optional<Skip> skip{};
};

/// Jobs that run at the same time, each on its own hosts of one Cluster object.
/// Throws InputError for a bad workload, and CommunicationError if its ranks wait for each other.
WorkloadResult predict_jobs(const std::vector<WorkloadJob>& jobs, const StudyOptions& options = {});

/// Predicts several cases, which share the worker processes.
std::vector<WorkloadResult> predict_jobs(std::span<const std::vector<WorkloadJob>> cases,
                                         const StudyOptions& options = {});

/// Predicts one job that runs alone.
WorkloadResult predict_workload(const PlacedJob& job, const Workload& workload,
                                const StudyOptions& options = {});

}  // namespace tutti

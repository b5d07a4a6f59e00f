// The parts of run_in_workers, for code that also has workers on other machines. WorkerPool runs
// this machine's processes, and Dispatcher tracks which pieces of work are done.
#pragma once

#include <list>
#include <optional>
#include <vector>

#include "algorithms/base/workers.hpp"

namespace tutti::detail {

/// How one piece of work ended.
struct WorkerReply {
  enum class Outcome : char {
    result = 'R',
    input_error = 'I',
    communication_error = 'C',
    error = 'E',
    out_of_memory = 'M',
    died = 'D'
  };

  std::size_t index = 0;
  Outcome outcome = Outcome::result;
  std::string text{};  ///< the serialised result, or the message

  void serialize(auto& archive) { archive(index, outcome, text); }
};

/// Calls the batch's `done` or `died`, or throws what the work threw.
void deliver(const Batch& batch, const WorkerReply& reply);

/// Forked processes, each with one piece of a batch. The destructor kills those that still run.
class WorkerPool {
 public:
  explicit WorkerPool(const Batch& batch);
  ~WorkerPool();

  std::size_t size() const;
  void start(std::size_t index);
  std::vector<WorkerProgress> progress() const;
  /// Waits at most `time` for a worker to send something. Returns the replies that are complete.
  std::vector<WorkerReply> wait(Seconds time);

 private:
  class Worker;

  const Batch& batch_;
  std::list<Worker> workers_;
};

/// Hands out the pieces of a batch, and takes their replies.
class Dispatcher {
 public:
  /// Other processes that take pieces.
  class Helpers {
   public:
    virtual ~Helpers() = default;
    /// Calls `accept` and `take` for those that have reported, without waiting. Adds the progress
    /// of their pieces to `running`. Returns false once none will report again.
    virtual bool serve(Dispatcher& dispatcher, std::vector<WorkerProgress>& running) = 0;
    /// Called for each reply that has been delivered, wherever it came from.
    virtual void note(WorkerReply reply) = 0;
  };

  explicit Dispatcher(const Batch& batch, Helpers* helpers = nullptr);

  /// Runs the batch, with `jobs` local workers. Returns false if the batch's `stop` ended it.
  bool run(unsigned jobs);

  /// The next piece that has no stored result. Stored ones are delivered on the way.
  std::optional<std::size_t> take();
  std::size_t left() const { return waiting_.size() - taken_; }
  void accept(WorkerReply reply);

 private:
  bool run_waiting(unsigned jobs);
  bool should_stop();
  void pass_on(WorkerReply reply);

  const Batch& batch_;
  Helpers* helpers_;
  std::vector<std::size_t> waiting_;
  std::size_t taken_ = 0;
  std::vector<std::size_t> to_retry_;
  std::vector<WorkerProgress> running_;
  bool is_last_try_ = false;
  bool stopped_ = false;
};

}  // namespace tutti::detail

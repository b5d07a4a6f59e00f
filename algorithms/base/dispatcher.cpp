#include "algorithms/base/dispatcher.hpp"

#include <numeric>

namespace tutti::detail {

void deliver(const Batch& batch, const WorkerReply& reply) {
  using enum WorkerReply::Outcome;
  if (reply.outcome == result) return batch.done(reply.index, reply.text);
  if (reply.outcome == input_error) throw InputError(reply.text);
  if (reply.outcome == communication_error) throw CommunicationError(reply.text);
  const bool lacked_memory = reply.outcome == out_of_memory;
  if (!lacked_memory && reply.outcome != died) throw Error(reply.text);
  if (!batch.died) throw WorkerDied(reply.text, lacked_memory);
  batch.died(reply.index, {reply.text, lacked_memory});
}

Dispatcher::Dispatcher(const Batch& batch, Helpers* helpers)
    : batch_(batch), helpers_(helpers), waiting_(batch.count) {
  std::iota(waiting_.begin(), waiting_.end(), 0);
}

bool Dispatcher::run(unsigned jobs) {
  if (!run_waiting(jobs)) return false;
  waiting_ = to_retry_;
  taken_ = 0;
  is_last_try_ = true;
  return run_waiting(1);
}

bool Dispatcher::run_waiting(unsigned jobs) {
  // Poll helpers often: they cannot wake this process, and their workers may idle until it answers.
  constexpr Seconds time_between_answers{0.002};
  constexpr Seconds time_between_checks{0.1};
  WorkerPool pool{batch_};
  bool has_helpers = helpers_ != nullptr && !is_last_try_;
  while (left() > 0 || pool.size() > 0 || has_helpers) {
    if (should_stop()) return false;
    while (pool.size() < jobs) {
      const std::optional<std::size_t> piece = take();
      if (!piece) break;
      pool.start(*piece);
    }
    if (pool.size() > 0 || has_helpers) {
      for (WorkerReply& reply : pool.wait(has_helpers ? time_between_answers : time_between_checks))
        accept(std::move(reply));
    }
    std::vector<WorkerProgress> running = pool.progress();
    running_.clear();  // its pieces may have finished
    has_helpers = has_helpers && helpers_->serve(*this, running);
    running_ = std::move(running);
  }
  return true;
}

bool Dispatcher::should_stop() {
  stopped_ = stopped_ || (batch_.stop && batch_.stop(running_));
  return stopped_;
}

std::optional<std::size_t> Dispatcher::take() {
  while (left() > 0 && !stopped_) {
    const std::size_t piece = waiting_[taken_++];
    std::optional<std::string> stored = batch_.find ? batch_.find(piece) : std::nullopt;
    if (!stored) return piece;
    pass_on({.index = piece, .text = std::move(*stored)});
    should_stop();
  }
  return std::nullopt;
}

void Dispatcher::accept(WorkerReply reply) {
  using enum WorkerReply::Outcome;
  if (reply.outcome == out_of_memory && !is_last_try_) return to_retry_.push_back(reply.index);
  if (reply.outcome == result && batch_.store) batch_.store(reply.index, reply.text);
  pass_on(std::move(reply));
}

void Dispatcher::pass_on(WorkerReply reply) {
  deliver(batch_, reply);
  if (helpers_ != nullptr) helpers_->note(std::move(reply));
}

void run_batch(const Batch& batch) {
  Dispatcher{batch}.run(batch.jobs == 0 ? usable_cores() : batch.jobs);
}

}  // namespace tutti::detail

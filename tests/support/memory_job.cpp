#include "tests/support/memory_job.hpp"

#include <fmt/core.h>

#include <deque>
#include <random>
#include <tutti/error.hpp>

#include "algorithms/runtime/context.hpp"
#include "algorithms/runtime/payload.hpp"
#include "algorithms/selection/tuned_selector.hpp"

namespace tutti::test {

using detail::Operation;

class MemoryJob::Exchange {
 public:
  Exchange(Rank ranks, std::uint64_t seed) : waiting_(ranks), shuffles_(seed != 0), random_(seed) {}

  void post(Rank rank, Operation& operation) {
    std::vector<Operation*>& theirs = waiting_[operation.peer];
    for (std::size_t i = 0; i < theirs.size(); ++i) {
      Operation* other = theirs[i];
      if (other->peer != rank || other->tag != operation.tag) continue;
      if (other->sends() == operation.sends()) continue;
      theirs.erase(theirs.begin() + static_cast<std::ptrdiff_t>(i));
      matched_.push_back(operation.sends() ? Match{&operation, other} : Match{other, &operation});
      return;
    }
    waiting_[rank].push_back(&operation);
  }

  void detach(Rank rank, Operation& operation) {
    std::erase(waiting_[rank], &operation);
    std::erase_if(matched_, [&](Match m) { return m.send == &operation || m.recv == &operation; });
  }

  /// Delivers one message, and lets ranks other than `driver` go on. False if there was none.
  bool step(const detail::Endpoint* driver) {
    if (matched_.empty()) return false;
    if (shuffles_) std::swap(matched_.front(), matched_[random_() % matched_.size()]);
    const Match match = matched_.front();
    matched_.pop_front();
    const std::string message = detail::pack(*match.send);
    detail::unpack(*match.recv, std::as_bytes(std::span{message}));
    traffic.messages += 1;
    traffic.bytes += static_cast<double>(message.size());
    for (Operation* operation : {match.send, match.recv}) {
      detail::Endpoint* endpoint = operation->call->endpoint;
      endpoint->complete(*operation);
      if (endpoint != driver) endpoint->resume_ready();
    }
    return true;
  }

  [[noreturn]] void report_deadlock() const {
    std::string text = "deadlock";
    for (std::size_t rank = 0; rank < waiting_.size(); ++rank) {
      if (waiting_[rank].empty()) continue;
      const Operation& first = *waiting_[rank].front();
      text += fmt::format("; rank {} waits to {} rank {}", rank,
                          first.sends() ? "send to" : "receive from", first.peer);
    }
    throw CommunicationError(text);
  }

  Cost traffic;

 private:
  struct Match {
    Operation* send;
    Operation* recv;
  };

  std::vector<std::vector<Operation*>> waiting_;
  std::deque<Match> matched_;
  bool shuffles_;
  std::mt19937_64 random_;
};

class MemoryJob::Port final : public detail::Endpoint {
 public:
  Port(std::shared_ptr<Exchange> exchange, Rank rank)
      : exchange_(std::move(exchange)), rank_(rank) {}

  void post(Operation& operation) override { exchange_->post(rank_, operation); }
  void detach(Operation& operation) noexcept override { exchange_->detach(rank_, operation); }

  void progress(bool wait) override {
    while (!has_ready() && exchange_->step(this)) {
    }
    if (wait && !has_ready()) exchange_->report_deadlock();
  }

  // An algorithm asks this from inside its coroutine, where other ranks cannot be driven.
  bool test(Operation& operation) override { return operation.done; }

 private:
  std::shared_ptr<Exchange> exchange_;
  Rank rank_;
};

MemoryJob::MemoryJob(Hierarchy hierarchy, std::uint64_t seed)
    : group_(std::make_shared<const Group>(std::move(hierarchy))),
      exchange_(std::make_shared<Exchange>(size(), seed)) {
  for (Rank rank = 0; rank < size(); ++rank) {
    ranks_.emplace_back(detail::world_context(std::make_shared<Port>(exchange_, rank), group_, rank,
                                              selection::selector_with(nullptr)));
  }
}

std::string MemoryJob::check(const Check& what) const {
  std::deque<Trial> trials;
  std::vector<Pending> calls;
  for (const BasicCommunicator& world : ranks_) {
    Trial& trial = trials.emplace_back(what, world.rank(), size());
    calls.push_back(world.start(trial.call(), trial.options()));
  }
  try {
    for (Pending& call : calls) call.wait();
  } catch (const Error& error) {
    return fmt::format("{} on {} ranks: {}", describe(what), size(), error.what());
  }
  for (const Trial& trial : trials) {
    if (std::string verdict = trial.verdict(); !verdict.empty()) return verdict;
  }
  return {};
}

void MemoryJob::settle() const {
  while (exchange_->step(nullptr)) {
  }
}

Cost MemoryJob::take_traffic() const { return std::exchange(exchange_->traffic, {}); }

}  // namespace tutti::test

// Each other rank, a helper, sends rank 0 a report whenever a piece has finished and several times
// a second, and waits for the order that answers it. So rank 0 never sends to a rank that is not
// listening.
#include "algorithms/distributed/distributed.hpp"

#include <fmt/core.h>
#include <sched.h>

#include <algorithm>
#include <chrono>
#include <deque>
#include <map>
#include <numeric>
#include <tutti/communicator.hpp>

#include "algorithms/base/dispatcher.hpp"
#include "algorithms/base/host_name.hpp"
#include "algorithms/base/text.hpp"

namespace tutti::detail {
namespace {

struct HelperReport {
  std::vector<WorkerReply> replies;
  std::vector<WorkerProgress> running;

  void serialize(auto& archive) { archive(replies, running); }
};

struct HelperOrder {
  std::vector<std::size_t> pieces;
  bool is_last = false;

  void serialize(auto& archive) { archive(pieces, is_last); }
};

struct BatchEnd {
  std::vector<WorkerReply> replies;
  bool stopped = false;
  std::string error;

  void serialize(auto& archive) { archive(replies, stopped, error); }
};

// Equal for ranks that may use the same cores of the same machine.
std::uint64_t digest_of_cores() {
  cpu_set_t cores{};
  sched_getaffinity(0, sizeof cores, &cores);
  return stable_hash(own_host_name() +
                     std::string{reinterpret_cast<const char*>(&cores), sizeof cores});
}

// Returns the number of workers of each rank.
std::vector<unsigned> count_workers(const Communicator& world, unsigned jobs) {
  struct Offer {
    std::uint64_t place;
    unsigned cores;
    unsigned jobs;
  };
  std::vector<Offer> offers(world.size());
  world.allgather(Offer{digest_of_cores(), usable_cores(), jobs}, offers);
  std::map<std::uint64_t, unsigned> sharers;
  for (const Offer& offer : offers) ++sharers[offer.place];
  std::vector<unsigned> workers;
  for (const Offer& offer : offers)
    workers.push_back(offer.jobs > 0 ? offer.jobs
                                     : std::max(1U, offer.cores / sharers[offer.place]));
  return workers;
}

// Rank 0's side.
class HelperRanks final : public Dispatcher::Helpers {
 public:
  HelperRanks(const Communicator& world, const std::vector<unsigned>& workers)
      : world_(world), all_workers_(std::accumulate(workers.begin(), workers.end(), 0UL)) {
    for (Rank rank = 1; rank < world.size(); ++rank)
      listen(helpers_.emplace_back(rank, workers[rank]));
  }
  HelperRanks(const HelperRanks&) = delete;
  HelperRanks& operator=(const HelperRanks&) = delete;
  ~HelperRanks() override {
    for (Helper& helper : helpers_) helper.pending.cancel();
  }

  bool serve(Dispatcher& dispatcher, std::vector<WorkerProgress>& running) override {
    for (auto helper = helpers_.begin(); helper != helpers_.end();) {
      if (helper->pending.test() && !answer(*helper, dispatcher)) {
        helper = helpers_.erase(helper);
      } else {
        running.insert(running.end(), helper->running.begin(), helper->running.end());
        ++helper;
      }
    }
    return !helpers_.empty();
  }

  void note(WorkerReply reply) override { delivered.push_back(std::move(reply)); }

  /// Makes the helpers that are left give up their pieces.
  void dismiss() {
    for (Helper& helper : helpers_) {
      helper.pending.wait();
      world_.send(HelperOrder{.pieces = {}, .is_last = true}, helper.rank);
    }
    helpers_.clear();
  }

  std::vector<WorkerReply> delivered;

 private:
  struct Helper {
    Helper(Rank its_rank, std::size_t its_workers) : rank(its_rank), workers(its_workers) {}

    Rank rank;
    std::size_t workers;
    std::size_t assigned = 0;  // pieces without a reply
    std::vector<WorkerProgress> running;
    HelperReport report;
    Pending pending;
  };

  void listen(Helper& helper) { helper.pending = world_.irecv(helper.report, helper.rank); }

  // Returns false after the last order.
  bool answer(Helper& helper, Dispatcher& dispatcher) {
    helper.running = std::move(helper.report.running);
    helper.assigned -= helper.report.replies.size();
    for (WorkerReply& reply : helper.report.replies) dispatcher.accept(std::move(reply));
    // A spare piece for each worker hides the wait for an order. Near the end it would keep work
    // from ranks that are free.
    const bool is_plenty = dispatcher.left() > 4 * all_workers_;
    HelperOrder order;
    for (; helper.assigned < (is_plenty ? 2 : 1) * helper.workers; ++helper.assigned) {
      const std::optional<std::size_t> piece = dispatcher.take();
      if (!piece) break;
      order.pieces.push_back(*piece);
    }
    order.is_last = helper.assigned == 0;
    if (!order.is_last) listen(helper);
    world_.send(order, helper.rank);
    return !order.is_last;
  }

  const Communicator& world_;
  std::size_t all_workers_;
  std::list<Helper> helpers_;
};

void lead_batch(const Batch& batch, const Communicator& world,
                const std::vector<unsigned>& workers) {
  HelperRanks helpers{world, workers};
  BatchEnd end;
  std::exception_ptr failure;
  try {
    end.stopped = !Dispatcher{batch, &helpers}.run(workers.front());
    end.replies = std::move(helpers.delivered);
  } catch (const std::exception& error) {
    failure = std::current_exception();
    end.error = error.what();
  }
  try {
    helpers.dismiss();
    world.broadcast(end, 0);
  } catch (const CommunicationError&) {
    if (!failure) throw;
  }
  if (failure) std::rethrow_exception(failure);
}

void work_for_rank_zero(const Batch& batch, const Communicator& world, unsigned workers) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds time_between_reports{200};
  WorkerPool pool{batch};
  std::deque<std::size_t> queue;
  const auto start_workers = [&] {
    for (; !queue.empty() && pool.size() < workers; queue.pop_front()) pool.start(queue.front());
  };
  for (HelperReport report;;) {
    report.running = pool.progress();
    world.send(report, 0);
    HelperOrder order;
    world.recv(order, 0);
    if (order.is_last) return;
    queue.insert(queue.end(), order.pieces.begin(), order.pieces.end());
    start_workers();
    const Clock::time_point due = Clock::now() + time_between_reports;
    do {
      report.replies = pool.wait(Seconds{0.1});
    } while (report.replies.empty() && Clock::now() < due);
    start_workers();
  }
}

void help_with_batch(const Batch& batch, const Communicator& world, unsigned workers) {
  work_for_rank_zero(batch, world, workers);
  BatchEnd end;
  world.broadcast(end, 0);
  if (end.stopped) throw EndedByRankZero("rank 0 was stopped");
  if (!end.error.empty()) throw EndedByRankZero("rank 0 ended the work: " + end.error);
  for (const WorkerReply& reply : end.replies) deliver(batch, reply);
}

}  // namespace

void require_same(const BasicCommunicator& world, std::uint64_t digest, std::string_view what) {
  std::vector<std::uint64_t> all(world.size());
  Communicator{world.context()}.allgather(digest, all);
  const auto other = std::ranges::find_if(all, [&](std::uint64_t each) { return each != all[0]; });
  if (other == all.end()) return;
  throw InputError(fmt::format("rank {} differs from rank 0 in {}", other - all.begin(), what));
}

void run_batch(const Batch& batch, const std::optional<BasicCommunicator>& world,
               std::uint64_t inputs) {
  if (!world || world->size() == 1) return run_batch(batch);
  const Communicator ranks{world->context()};
  try {
    require_same(ranks, inputs, "its arguments, or in the contents of the files that they name");
    const std::vector<unsigned> workers = count_workers(ranks, batch.jobs);
    if (ranks.rank() == 0) {
      lead_batch(batch, ranks, workers);
    } else {
      help_with_batch(batch, ranks, workers[ranks.rank()]);
    }
  } catch (const CommunicationError&) {
    // A launcher signals all ranks, and some may have left already.
    if (!batch.stop || !batch.stop({})) throw;
  }
}

}  // namespace tutti::detail

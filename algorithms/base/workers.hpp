// Work in forked processes: it uses every core, and a crash or an abort ends only the worker.
#pragma once

#include <cereal/types/optional.hpp>
#include <functional>
#include <span>
#include <string>
#include <tutti/detail/serialise.hpp>
#include <tutti/error.hpp>
#include <tutti/units.hpp>

namespace tutti {

/// Lets a worker's result hold quantities.
template <class Archive, class Quantity>
  requires std::same_as<Quantity, Bytes> || std::same_as<Quantity, Seconds> ||
           std::same_as<Quantity, Bandwidth>
void serialize(Archive& archive, Quantity& quantity) {
  archive(quantity.value);
}

}  // namespace tutti

namespace tutti::detail {

struct WorkerProgress {
  std::size_t index = 0;
  double share = 0;  ///< as the worker last reported it

  void serialize(auto& archive) { archive(index, share); }
};

/// A worker ended without a result: it crashed, was killed, or ran out of memory.
class WorkerDied : public Error {
 public:
  WorkerDied(const std::string& message, bool lacked_memory)
      : Error(message), out_of_memory(lacked_memory) {}

  /// An allocation failed, or the worker got SIGKILL, as from the kernel's OOM killer. Neither
  /// shows a bug in the code that ran.
  bool out_of_memory;
};

using StopCheck = std::function<bool(std::span<const WorkerProgress>)>;
using DeathHandler = std::function<void(std::size_t, const WorkerDied&)>;

/// The arguments of run_in_workers, on serialised results.
struct Batch {
  std::size_t count = 0;
  unsigned jobs = 0;
  std::function<std::string(std::size_t)> work;
  std::function<void(std::size_t, const std::string&)> done;
  StopCheck stop{};
  DeathHandler died{};
  /// A cache, if there is one. `find` is asked just before a piece would start, and `store` is
  /// called as soon as one has finished.
  std::function<std::optional<std::string>(std::size_t)> find{};
  std::function<void(std::size_t, const std::string&)> store{};
};

template <class Work, class Done>
Batch batch_of(std::size_t count, unsigned jobs, Work work, Done done, StopCheck stop = {},
               DeathHandler died = {}) {
  using Result = std::invoke_result_t<Work, std::size_t>;
  return {count,
          jobs,
          [work](std::size_t i) { return serialise<Result>(work(i)); },
          [done](std::size_t i, const std::string& bytes) { done(i, deserialise<Result>(bytes)); },
          std::move(stop),
          std::move(died)};
}

void run_batch(const Batch& batch);

/// Runs `work(i)` for each i below `count`, each in a process of its own, `jobs` at a time (0: one
/// per core). It returns anything that cereal can serialise. `done(i, result)` is called in this
/// process, in the order of finishing.
///
/// Work whose process ran out of memory is tried once more at the end, with no other worker. If
/// it dies again, or died of another cause, `died` is called and the remaining work goes on.
/// Without `died`, the WorkerDied is thrown. An exception from `work` is thrown here as an
/// InputError, a CommunicationError or an Error. Any exception ends the other workers.
///
/// `stop` is called several times a second, with the progress of the running workers. Once it
/// returns true, the workers are ended and this function returns.
template <class Work, class Done>
void run_in_workers(std::size_t count, unsigned jobs, const Work& work, const Done& done,
                    const StopCheck& stop = {}, const DeathHandler& died = {}) {
  run_batch(batch_of(count, jobs, std::cref(work), std::cref(done), stop, died));
}

/// Returns `work()`, computed in a process of its own. Throws as run_in_workers does.
template <class Work>
auto run_in_worker(const Work& work) {
  std::invoke_result_t<Work> kept{};
  run_in_workers(
      1, 1, [&](std::size_t) { return work(); },
      [&](std::size_t, decltype(kept) result) { kept = std::move(result); });
  return kept;
}

/// In a worker: says what share of its work is done. Elsewhere it does nothing.
void report_progress(double share);

/// The cores that this process may use.
unsigned usable_cores();

/// In a worker's catch block: ends the worker as if the work had thrown the current exception. For
/// actors, whose exceptions have nowhere to go.
[[noreturn]] void fail_worker();

}  // namespace tutti::detail

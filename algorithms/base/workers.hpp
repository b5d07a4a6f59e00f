// Work in forked processes: it uses every core, and a crash or an abort ends only the worker.
#pragma once

#include <functional>
#include <span>
#include <string>

namespace tutti::detail {

struct WorkerProgress {
  std::size_t index = 0;
  double share = 0;  ///< as it last reported
};

/// Runs `work(i)` for each i below `count`, each in a process of its own, `jobs` at a time (0: one
/// a core). `done(i, result)` is called here, in the order of finishing.
///
/// A worker's InputError, CommunicationError or Error is thrown here, and its death is an Error;
/// the other workers are then ended. Once `stop`, asked several times a second, is true, workers
/// are ended and this returns. It is given how far the running workers are.
void run_in_workers(std::size_t count, unsigned jobs,
                    const std::function<std::string(std::size_t)>& work,
                    const std::function<void(std::size_t, std::string)>& done,
                    const std::function<bool(std::span<const WorkerProgress>)>& stop = {});

/// The same for one piece of work.
std::string run_in_worker(const std::function<std::string()>& work);

/// In a worker: says what share of its work is done. Elsewhere it does nothing.
void report_progress(double share);

/// The cores that this process may use.
unsigned usable_cores();

/// In a worker's catch block: ends the worker as if the work had thrown the current exception. For
/// actors, whose exceptions have nowhere to go.
[[noreturn]] void fail_worker();

}  // namespace tutti::detail
